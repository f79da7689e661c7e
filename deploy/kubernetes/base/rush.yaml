# A rehearsal from inside the cluster. It never runs by itself:
#   kubectl -n seckill create job rehearsal --from=cronjob/rush
apiVersion: batch/v1
kind: CronJob
metadata:
  name: rush
spec:
  suspend: true
  schedule: "@yearly"
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      backoffLimit: 0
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
            - name: rush
              image: seckill-seckillctl:local
              args: [rush]
              envFrom:
                - secretRef: {name: seckillctl}
              env:
                - {name: SECKILL_ORDER_ADDRS, value: "dns:///order-svc-headless:50061"}
                - {name: SECKILL_VOUCHER_ADDRS, value: "dns:///voucher-svc-headless:50051"}
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {cpu: "2", memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
