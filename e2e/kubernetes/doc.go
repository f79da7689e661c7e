// Package kubernetes restarts, scales and deletes Seckill's pods in mid-sale. Its tests have the build tag "kubernetes".
//
// `make e2e-kubernetes` starts a real single-node Kubernetes 1.34 in its own network, mount and PID namespaces. It has no
// route out, changes no setting of the host, and is removed afterwards. It needs root, Debian, cgroups v1, and micromamba,
// mamba or conda; it installs iptables and iproute2, and keeps its other programs in the cache directory. The production
// overlay is applied, MySQL and Redis run beside it as plain processes, and DNS answers are cached for 30 s.
//
// The scenarios also run on any cluster that has the images and that you name in full, never on the current context. They
// delete pods in the namespace seckill and pin its autoscalers at 3, so use a cluster that you can throw away:
//
//	go test -tags kubernetes ./e2e/kubernetes -v -timeout 30m -skip LastRelease -args \
//	  -kubeconfig ~/.kube/config -context kind-kind -kustomization "$PWD/deploy/kubernetes/try-out"
//
// That leaves out the upgrade, which needs empty databases and the last release's images with the tag "release".
// On a slow cluster, -extend 1m makes each rush last longer.
package kubernetes
