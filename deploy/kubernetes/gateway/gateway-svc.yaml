apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway-svc
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gateway-svc
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gateway-svc
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # SECKILL_DRAIN_DELAY, then SECKILL_DRAIN_TIMEOUT, then 10s to spare.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: serve
          image: seckill-gateway-svc:local
          args: [serve]
          envFrom:
            - configMapRef: {name: gateway-settings}
            # SECKILL_PUBLIC_KEY, if visitors may read. The gateway gets no other key.
            - secretRef: {name: gateway-svc, optional: true}
          env:
            - {name: SECKILL_PROBE_LISTEN, value: ":8080"}
            # Nine tenths of the memory limit.
            - {name: GOMEMLIMIT, value: 920MiB}
          ports:
            - {name: http, containerPort: 50080}
            - {name: metrics, containerPort: 9080}
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gateway-svc
---
apiVersion: v1
kind: Service
metadata:
  name: gateway-svc
spec:
  selector:
    app.kubernetes.io/name: gateway-svc
  ports:
    - {name: http, port: 50080}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway-svc
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway-svc}
  minReplicas: 2
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway-svc
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gateway-svc
