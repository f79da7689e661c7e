# How a replica of either service starts, runs and stops: a patch to both Deployments.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: either
spec:
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  # Three replicas then take longer to replace than DNS caches an answer (30s),
  # so no client is left knowing only pods that have gone.
  minReadySeconds: 15
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The preStop sleep, then SECKILL_DRAIN_TIMEOUT, then 10s to spare.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: migrate
          args: [migrate]
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "1", memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      containers:
        - name: serve
          args: [serve, --no-migrate]
          env:
            # Nine tenths of the memory limit.
            - {name: GOMEMLIMIT, value: 460MiB}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "2", memory: 512Mi}
          lifecycle:
            # Serve on until every node has taken the pod out of its Services.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
