apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: /run/cluster/tls.crt
authorization:
  mode: AlwaysAllow
clusterDNS: [10.88.0.1]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /run/cluster/volume-plugins

# Take the host as it is, and raise no limit.
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: 0
featureGates:
  KubeletInUserNamespace: true

# An image that was collected could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
