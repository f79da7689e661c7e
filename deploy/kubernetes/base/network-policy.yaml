# Nothing reaches a pod of this namespace unless another policy lets it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-by-default
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [order-svc, voucher-svc]}
  policyTypes: [Ingress]
  ingress:
    # Calls come from this namespace and from those labelled seckill-client=true.
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels:
              seckill-client: "true"
      ports:
        - port: grpc
    # Metrics name no user and are open to any scraper.
    - ports:
        - port: metrics
