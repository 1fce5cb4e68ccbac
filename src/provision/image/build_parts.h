// What goes into every image that Rota builds. Rota's own programs do not: a boot brings the
// head's.
#pragma once

#include <array>
#include <string_view>

namespace rota::provision {

inline constexpr const char* kDebianSuite = "bookworm";

#ifdef __aarch64__
inline constexpr std::string_view kUsualKernel = "linux-image-arm64";
#else
inline constexpr std::string_view kUsualKernel = "linux-image-amd64";
#endif

inline constexpr std::string_view kNodePackages =
    // To boot.
    "initramfs-tools busybox zstd kmod udev e2fsprogs systemd systemd-sysv libpam-systemd dbus "
    // To be a node.
    "iproute2 procps netbase tzdata nfs-common systemd-timesyncd openssh-server openssh-client "
    // What Rota's programs load.
    "libsqlite3-0 libtomlplusplus3 libspdlog1.10 libfmt9 libssl3 libhwloc15 zlib1g libzstd1 "
    "libjemalloc2 libelf1 libdw1 libcpp-httplib0.11 libpmix2 libarchive13";
inline constexpr std::string_view kSssdPackages = "sssd libnss-sss libpam-sss";

// A diskless node would hold these in its memory.
inline constexpr auto kNeedlessPaths = std::to_array<std::string_view>({
    "/usr/share/doc/*",
    "/usr/share/locale/*",
    "/usr/share/man/man*/*",
    "/lib/modules/*/kernel/sound/*",
    "/lib/modules/*/kernel/drivers/media/*",
    "/lib/modules/*/kernel/drivers/net/wireless/*",
});

// These two are run by mmdebstrap's shell, with the root as $1. The programs in the initrd have
// names of their own because busybox has lesser ones under the usual names.
inline constexpr std::string_view kPrepareRoot = R"SH(set -e
env -u APT_CONFIG apt-config dump Acquire::http Acquire::https Acquire::Check-Date \
    Acquire::Check-Valid-Until >"$1/etc/apt/apt.conf.d/99rota-head"
tools=$1/etc/initramfs-tools
mkdir -p "$tools/hooks" "$tools/conf.d"
printf '%s\n' MODULES=most BUSYBOX=y COMPRESS=zstd RESUME=none >"$tools/conf.d/rota"
cat >"$tools/hooks/rota" <<'HOOK'
#!/bin/sh
[ "$1" != prereqs ] || exit 0
. /usr/share/initramfs-tools/hook-functions
copy_exec /usr/bin/zstd /usr/bin/zstd
copy_exec /usr/sbin/mke2fs /usr/sbin/rota-mke2fs
copy_exec /usr/sbin/blkid /usr/sbin/rota-blkid
copy_exec /usr/bin/tar /usr/bin/rota-tar
copy_file config /etc/mke2fs.conf
manual_add_modules ext4 crc32c_generic
HOOK
chmod 755 "$tools/hooks/rota")SH";

// Takes out what is the head's, and what no two nodes may share.
inline constexpr std::string_view kFinishRoot = R"SH(set -e
cd "$1/etc"
rm -f apt/apt.conf.d/99rota-head ssh/ssh_host_* hostname resolv.conf machine-id
rm -f ../var/lib/dbus/machine-id
touch resolv.conf machine-id)SH";

}  // namespace rota::provision
