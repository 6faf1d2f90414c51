# Install those of Debian's packages that are missing.
debian_packages() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    local sudo=sudo
    ((EUID)) || sudo=
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}
