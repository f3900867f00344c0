# Installs the programs that the tests need, where they are missing, and puts them on PATH. Source it from bash.

install_debian_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update
  # Debian starts a service as it installs it, unless policy-rc.d forbids that.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive bash -euc '
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
      trap "rm -f $policy" EXIT
      printf "#!/bin/sh\nexit 101\n" >$policy
      chmod +x $policy
    fi
    apt-get install --yes --no-install-recommends "$@"' install "${missing[@]}"
}

# The folder is named for its packages, and is used only once it is whole.
install_conda_packages() {
  programs="${XDG_CACHE_HOME:-$HOME/.cache}/rangecheck-ci/$(cksum <<<"$*" | cut -d ' ' -f 1)"
  [[ -e $programs/complete ]] && return 0
  command -v micromamba >/dev/null || { echo "micromamba is needed, to install $* from conda-forge." >&2; return 1; }
  rm -rf "$programs"
  micromamba create --yes --quiet --prefix "$programs" --override-channels --channel conda-forge "$@"
  touch "$programs/complete"
}

install_debian_packages postgresql chromium nginx python3-aiohttp curl strace libfaketime
install_conda_packages seaweedfs=4.18 nodejs=24 actionlint ruff cosign

# Last on PATH, so that the machine's own Node stays the one under test.
export PATH="$PATH:/usr/sbin:$programs/bin:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)"
export RANGECHECK_NODE_24="$programs/bin/node"
