apiVersion: apps/v1
kind: Deployment
metadata:
  name: either
spec:
  # The autoscaler owns the count. Otherwise each `kubectl apply` would set it back to 3.
  replicas: null
  template:
    spec:
      containers:
        - name: serve
          resources:
            requests: {cpu: 500m, memory: 512Mi}
