# shellcheck shell=bash disable=SC2154
# A kube-apiserver for one test. The caller sets $state, an empty directory, and
# $address, where to listen. All components share one certificate and one token.

service_range=10.89.0.0/24

# start runs a daemon in the background, with its log in $state.
start() {
	"$@" &>"$state/$1.log" &
}

# await repeats a command until it succeeds. After two minutes it shows the logs and gives up.
await() {
	local deadline=$((SECONDS + 120))
	until "$@" &>"$state/await.log"; do
		if ((SECONDS > deadline)); then
			tail -n 15 "$state"/*.log >&2
			echo "gave up waiting for: $*" >&2
			exit 1
		fi
		sleep 0.5
	done
}

create_credentials() {
	openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=sealed -addext "subjectAltName=IP:$address" \
		-keyout "$state/tls.key" -out "$state/tls.crt" 2>/dev/null
	local token
	token=$(openssl rand -hex 16)
	echo "$token,admin,admin,system:masters" >"$state/tokens.csv"

	export KUBECONFIG=$state/kubeconfig KUBECACHEDIR=$state/cache
	kubectl config set-cluster sealed --server "https://$address:6443" --certificate-authority "$state/tls.crt"
	kubectl config set-credentials admin --token "$token"
	kubectl config set-context sealed --cluster sealed --user admin
	kubectl config use-context sealed
}

start_api_server() {
	create_credentials >/dev/null
	start etcd --data-dir "$state/etcd" --listen-peer-urls "http://$address:2380" \
		--listen-client-urls "http://$address:2379" --advertise-client-urls "http://$address:2379"
	start kube-apiserver --etcd-servers "http://$address:2379" \
		--bind-address "$address" --advertise-address "$address" --endpoint-reconciler-type none \
		--service-cluster-ip-range "$service_range" \
		--tls-cert-file "$state/tls.crt" --tls-private-key-file "$state/tls.key" \
		--token-auth-file "$state/tokens.csv" --authorization-mode RBAC \
		--service-account-issuer sealed \
		--service-account-key-file "$state/tls.key" --service-account-signing-key-file "$state/tls.key" \
		--kubelet-client-certificate "$state/tls.crt" --kubelet-client-key "$state/tls.key" \
		--kubelet-preferred-address-types InternalIP
	await kubectl get --raw /readyz
}
