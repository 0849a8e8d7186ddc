//! Takes out of a pod's parts what the Pod Security level `baseline` forbids. It also takes out the
//! profiles of the type `Localhost`, which name files on the lender's nodes.

use k8s_openapi::api::core::v1::{
    AppArmorProfile, Capabilities, ContainerPort, HTTPGetAction, Lifecycle, LifecycleHandler,
    PodSecurityContext, Probe, SELinuxOptions, SeccompProfile, SecurityContext, Sysctl,
    TCPSocketAction,
};

const CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
const SYSCTLS: [&str; 12] = [
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.ping_group_range",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.tcp_keepalive_intvl",
    "net.ipv4.tcp_keepalive_probes",
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_syncookies",
    "net.ipv4.tcp_wmem",
];
const SELINUX_TYPES: [&str; 4] = [
    "container_engine_t",
    "container_init_t",
    "container_kvm_t",
    "container_t",
];
const RUNTIME_DEFAULT: &str = "RuntimeDefault";

pub fn pod_security(context: PodSecurityContext) -> PodSecurityContext {
    let is_safe = |sysctl: &Sysctl| SYSCTLS.contains(&sysctl.name.as_str());
    PodSecurityContext {
        app_armor_profile: context.app_armor_profile.filter(is_default_app_armor),
        fs_group: context.fs_group,
        fs_group_change_policy: context.fs_group_change_policy,
        run_as_group: context.run_as_group,
        run_as_non_root: context.run_as_non_root,
        run_as_user: context.run_as_user,
        se_linux_change_policy: context.se_linux_change_policy,
        se_linux_options: context.se_linux_options.map(se_linux),
        seccomp_profile: context.seccomp_profile.filter(is_default_seccomp),
        supplemental_groups: context.supplemental_groups,
        supplemental_groups_policy: context.supplemental_groups_policy,
        sysctls: context.sysctls.filter(|all| all.iter().all(is_safe)),
        ..PodSecurityContext::default()
    }
}

pub fn container_security(context: SecurityContext) -> SecurityContext {
    SecurityContext {
        allow_privilege_escalation: context.allow_privilege_escalation,
        app_armor_profile: context.app_armor_profile.filter(is_default_app_armor),
        capabilities: context.capabilities.map(capabilities),
        proc_mount: context.proc_mount.filter(|mount| mount == "Default"),
        read_only_root_filesystem: context.read_only_root_filesystem,
        run_as_group: context.run_as_group,
        run_as_non_root: context.run_as_non_root,
        run_as_user: context.run_as_user,
        se_linux_options: context.se_linux_options.map(se_linux),
        seccomp_profile: context.seccomp_profile.filter(is_default_seccomp),
        ..SecurityContext::default()
    }
}

fn is_default_app_armor(profile: &AppArmorProfile) -> bool {
    profile.type_ == RUNTIME_DEFAULT
}

fn is_default_seccomp(profile: &SeccompProfile) -> bool {
    profile.type_ == RUNTIME_DEFAULT
}

fn capabilities(capabilities: Capabilities) -> Capabilities {
    let is_safe = |name: &String| CAPABILITIES.contains(&name.as_str());
    Capabilities {
        add: capabilities.add.filter(|all| all.iter().all(is_safe)),
        drop: capabilities.drop,
    }
}

fn se_linux(options: SELinuxOptions) -> SELinuxOptions {
    let is_safe = |name: &String| SELINUX_TYPES.contains(&name.as_str());
    SELinuxOptions {
        level: options.level,
        type_: options.type_.filter(is_safe),
        ..SELinuxOptions::default()
    }
}

pub fn port(port: ContainerPort) -> ContainerPort {
    ContainerPort {
        container_port: port.container_port,
        name: port.name,
        protocol: port.protocol,
        ..ContainerPort::default()
    }
}

/// With a `host`, a probe or a hook would have the lender's kubelet call any address.
pub fn probe(mut probe: Probe) -> Probe {
    clear_hosts(&mut probe.http_get, &mut probe.tcp_socket);
    probe
}

pub fn lifecycle(mut lifecycle: Lifecycle) -> Lifecycle {
    let hooks = [&mut lifecycle.post_start, &mut lifecycle.pre_stop];
    for hook in hooks.into_iter().flatten() {
        let LifecycleHandler {
            http_get,
            tcp_socket,
            ..
        } = hook;
        clear_hosts(http_get, tcp_socket);
    }
    lifecycle
}

fn clear_hosts(http: &mut Option<HTTPGetAction>, tcp: &mut Option<TCPSocketAction>) {
    if let Some(http) = http {
        http.host = None;
    }
    if let Some(tcp) = tcp {
        tcp.host = None;
    }
}
