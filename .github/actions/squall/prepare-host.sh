#!/usr/bin/env bash
# Lets squall seal the network and skip time on a hosted Linux runner. Ubuntu's AppArmor policy refuses user
# namespaces, and a Yama scope above 1 refuses ptrace.
set -euo pipefail

relax() {
    local now
    if now=$(sysctl -n "$1" 2>/dev/null) && ((now > $2)); then
        sudo -n sysctl -w "$1=$2" || echo "::warning::cannot set $1; \`squall doctor\` says what is lost"
    fi
}

relax kernel.apparmor_restrict_unprivileged_userns 0
relax kernel.yama.ptrace_scope 1
