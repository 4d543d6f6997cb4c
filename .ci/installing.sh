# shellcheck shell=bash
# For .ci/run and the scripts in .ci/programs. Each function does nothing the second time.

programs=${XDG_CACHE_HOME:-$HOME/.cache}/mcpgen-programs

# apt_install PACKAGE...
apt_install() {
  # Not in a pipe: dpkg-query fails for a package that it has never seen, and pipefail would skip it.
  if grep -qvx installed <<<"$(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>&1)"; then
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq -o DPkg::Lock::Timeout=600 --no-install-recommends "$@" >/dev/null
  fi
}

# conda_install NAME ARGUMENT...: makes the conda-forge environment $programs/NAME.
conda_install() {
  local folder=$programs/$1
  shift
  if [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ]; then
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" --override-channels -c conda-forge "$@"
    echo "$*" >"$folder/installed"
  fi
}
