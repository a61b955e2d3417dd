#!/bin/bash
# Starts every part of the node. It changes only this container's own mounts, cgroups and network.
# REGISTRY is the name of the registry's container, and REGISTRY_PORT where images name it, on loopback.
set -euo pipefail
address=$(hostname -i) pods=10.244.0.0/24 services=10.96.0.0/24
mkdir -p /etc/kubernetes /etc/cni/net.d /etc/containerd /run/fresh /var/log/node
cd /etc/kubernetes

# Restarts a part that ends, so that a test can end one.
keep() {
    while :; do
        "$@" &
        echo $! >"/run/$1.pid"
        wait $! || sleep 1
    done >>"/var/log/node/$1.log" 2>&1 &
}

mount --make-rshared /
for folder in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do mount -o remount,bind,rw "$folder"; done
if [ -f /sys/fs/cgroup/cgroup.controllers ]; then # cgroup v2 shares controllers only from a group with no process
    mkdir /sys/fs/cgroup/init
    for pid in $(</sys/fs/cgroup/cgroup.procs); do echo "$pid" >/sys/fs/cgroup/init/cgroup.procs || true; done
    sed 's/[a-z_]\+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
fi
mount -t proc proc /run/fresh
mount --bind /run/fresh/sys/net /proc/sys/net
mount -o remount,bind,ro /run/fresh
ln -sf /dev/null /dev/kmsg
# kubelet would set these for the whole machine. It finds plain files that have its values already.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    mount --bind -o ro "$file" "/proc/sys/${setting%=*}"
done
ip route add $services dev eth0

key=(-newkey rsa:2048 -nodes -days 30)
openssl req -x509 "${key[@]}" -subj /CN=test-ca -addext keyUsage=keyCertSign -keyout ca.key -out ca.crt
openssl req -x509 "${key[@]}" -subj /O=system:masters/CN=node -CA ca.crt -CAkey ca.key -keyout node.key -out node.crt \
    -addext basicConstraints=CA:FALSE -addext "subjectAltName=IP:$address,IP:10.96.0.1"
kubectl config set-cluster node --server "https://$address:6443" --certificate-authority ca.crt
kubectl config set-credentials node --client-certificate node.crt --client-key node.key
kubectl config set-context node --cluster node --user node --namespace reflexbox
kubectl config use-context node

cat >/etc/cni/net.d/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "$pods",
  "routes": [{"dst": "$services"}, {"dst": "$address/32"}]}}]}
END
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "127.0.0.1:$REGISTRY_PORT/pause:latest"
restrict_oom_score_adj = true
disable_apparmor = true
cni.bin_dir = "/usr/lib/cni"
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: /etc/kubernetes/ca.crt}}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
clusterDNS: [$address]
clusterDomain: cluster.local
resolvConf: ""
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
END
cat >Corefile <<END
. {
    bind $address
    kubernetes cluster.local {
        kubeconfig $KUBECONFIG node
    }
}
END

keep socat "TCP-LISTEN:$REGISTRY_PORT,bind=127.0.0.1,fork,reuseaddr" "TCP:$REGISTRY:5000"
keep containerd
keep etcd --data-dir /var/lib/kubelet/etcd --unsafe-no-fsync
keep kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$address" --authorization-mode RBAC \
    --service-cluster-ip-range $services --client-ca-file ca.crt --tls-cert-file node.crt --tls-private-key-file node.key \
    --kubelet-client-certificate node.crt --kubelet-client-key node.key --kubelet-preferred-address-types InternalIP \
    --service-account-issuer test --service-account-key-file node.key --service-account-signing-key-file node.key
until kubectl get --raw /readyz >/dev/null 2>&1; do sleep 0.5; done
keep kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 --root-ca-file ca.crt \
    --service-account-private-key-file node.key --enable-hostpath-provisioner
keep kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
keep kubelet --kubeconfig "$KUBECONFIG" --config kubelet.yaml --node-ip "$address"
keep kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode nftables --cluster-cidr $pods \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
keep coredns

kubectl apply -f - <<END
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: folders, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/host-path
END
# That provisioner ignores fsGroup, so this does what a real one would.
inotifywait --monitor --quiet --event create --format %w%f /tmp/hostpath_pv | while read -r volume; do
    chgrp 1000 "$volume" && chmod 2770 "$volume" || true
done
