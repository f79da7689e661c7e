apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gateway-svc
  policyTypes: [Ingress]
  ingress:
    # Label your ingress controller's namespace seckill-http=true. That gives it no way to the gRPC ports.
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels:
              seckill-http: "true"
        - namespaceSelector:
            matchLabels:
              seckill-client: "true"
      ports:
        - port: http
    - ports:
        - port: metrics
