# Converts both databases for a release with another storage format. It never runs by itself:
# docs/guides/upgrading.md has the steps around it.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: change-format
spec:
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: order-svc
              image: seckill-order-svc:local
              args: [migrate, --change-format]
              envFrom:
                - configMapRef: {name: settings}
                - secretRef: {name: order-svc}
              resources:
                requests: {cpu: 100m, memory: 64Mi}
                limits: {cpu: "1", memory: 128Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
            - name: voucher-svc
              image: seckill-voucher-svc:local
              args: [migrate, --change-format]
              envFrom:
                - configMapRef: {name: settings}
                - secretRef: {name: voucher-svc}
              resources:
                requests: {cpu: 100m, memory: 64Mi}
                limits: {cpu: "1", memory: 128Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
