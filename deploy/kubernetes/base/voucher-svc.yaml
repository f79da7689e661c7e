# replica.yaml adds what the two Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: voucher-svc
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: voucher-svc
  template:
    metadata:
      labels:
        app.kubernetes.io/name: voucher-svc
    spec:
      initContainers:
        - name: migrate
          image: seckill-voucher-svc:local
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: voucher-svc}
      containers:
        - name: serve
          image: seckill-voucher-svc:local
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: keys}
            - secretRef: {name: voucher-svc}
          env:
            # Kubernetes' gRPC probes speak no TLS, so they get a port of their own.
            - {name: SECKILL_PROBE_LISTEN, value: ":8051"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9051}
          readinessProbe:
            grpc: {port: 8051}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            # This check ignores MySQL and Redis: a restart would not bring them back.
            grpc: {port: 8051, service: liveness}
            timeoutSeconds: 5
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: voucher-svc
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: voucher-svc
---
# One address, which gives each connection to one pod.
apiVersion: v1
kind: Service
metadata:
  name: voucher-svc
spec:
  selector:
    app.kubernetes.io/name: voucher-svc
  ports:
    - {name: grpc, port: 50051}
---
# An address per pod, for clients that spread their calls over all of them.
apiVersion: v1
kind: Service
metadata:
  name: voucher-svc-headless
spec:
  clusterIP: None
  # DNS caches "no such name" too, and gRPC asks again ever more slowly. So list
  # pods from their start, and let the client's health check pick among them.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: voucher-svc
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: voucher-svc
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: voucher-svc}
  minReplicas: 3
  maxReplicas: 6 # SECKILL_MYSQL_MAX_CONNECTIONS is sized for this.
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: voucher-svc
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: voucher-svc
