# replica.yaml adds what the two Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: order-svc
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: order-svc
  template:
    metadata:
      labels:
        app.kubernetes.io/name: order-svc
    spec:
      initContainers:
        - name: migrate
          image: seckill-order-svc:local
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: order-svc}
      containers:
        - name: serve
          image: seckill-order-svc:local
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: keys}
            - secretRef: {name: order-svc}
          env:
            # Kubernetes' gRPC probes speak no TLS, so they get a port of their own.
            - {name: SECKILL_PROBE_LISTEN, value: ":8061"}
            - {name: SECKILL_VOUCHER_ADDRS, value: "dns:///voucher-svc-headless:50051"}
          ports:
            - {name: grpc, containerPort: 50061}
            - {name: metrics, containerPort: 9061}
          readinessProbe:
            grpc: {port: 8061}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            # This check ignores MySQL and Redis: a restart would not bring them back.
            grpc: {port: 8061, service: liveness}
            timeoutSeconds: 5
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: order-svc
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: order-svc
---
# One address, which gives each connection to one pod.
apiVersion: v1
kind: Service
metadata:
  name: order-svc
spec:
  selector:
    app.kubernetes.io/name: order-svc
  ports:
    - {name: grpc, port: 50061}
---
# An address per pod, for clients that spread their calls over all of them.
apiVersion: v1
kind: Service
metadata:
  name: order-svc-headless
spec:
  clusterIP: None
  # DNS caches "no such name" too, and gRPC asks again ever more slowly. So list
  # pods from their start, and let the client's health check pick among them.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: order-svc
  ports:
    - {name: grpc, port: 50061}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: order-svc
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: order-svc}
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
  name: order-svc
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: order-svc
