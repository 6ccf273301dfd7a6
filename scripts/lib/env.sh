# shellcheck shell=bash
# Sourced by the other scripts: creates the project's pinned conda environments under build/.

repo_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Prints the path of micromamba's pinned release, which it downloads on first use.
pinned_micromamba() {
  local release=2.9.0-0 platform sha256
  case "$(uname -sm)" in
    "Linux x86_64")
      platform=linux-64
      sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
      ;;
    "Linux aarch64")
      platform=linux-aarch64
      sha256=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7
      ;;
    *)
      echo "error: no pinned micromamba for $(uname -sm); put micromamba, mamba or conda on PATH" >&2
      return 1
      ;;
  esac

  local binary=$repo_root/build/micromamba-$release/micromamba
  local url=https://github.com/mamba-org/micromamba-releases/releases/download/$release/micromamba-$platform
  if [[ ! -x $binary ]]; then
    echo "No conda client on PATH: fetching $url" >&2
    curl --fail --silent --show-error --location --retry 3 --create-dirs --output "$binary.part" "$url" || return
    if ! sha256sum --check --status <<<"$sha256  $binary.part"; then
      rm -f "$binary.part"
      echo "error: $url does not have the pinned SHA-256 $sha256" >&2
      return 1
    fi
    chmod +x "$binary.part" && mv "$binary.part" "$binary" || return
  fi
  echo "$binary"
}

# Prints the path of micromamba, mamba or conda.
conda_client() {
  type -P "${machine_conda_client:-}" || type -P micromamba || type -P mamba || type -P conda || pinned_micromamba
}

# Prints the specs in a file that has one a line, bare or as the list of an environment.yml.
# Compilers are named for x86-64 there, and become this machine's.
specs_in() {
  local subdir=linux-64
  [[ $(uname -m) != aarch64 ]] || subdir=linux-aarch64
  sed -E "s/[[:space:]]*(#.*)?\$//; /^\$|^[a-z]+:( |\$)/d; s/^ *- //; s/_linux-64=/_$subdir=/" "$1"
}

# ensure_env DIR SPECFILE: creates DIR from conda-forge, unless it was made from the same specs.
ensure_env() (
  local dir specs client
  dir=$(realpath -m "$1")
  mapfile -t specs < <(specs_in "$2")
  if ((${#specs[@]} == 0)); then
    echo "error: $2 names no package" >&2
    return 1
  fi

  # Another script may be creating the same environment.
  mkdir -p "$(dirname "$dir")" && exec 9>"$dir.lock" && flock 9 || return

  # An environment holds its own path, so one that was moved is made again.
  local stamp=$dir/.specs wanted
  wanted=$(printf '%s\n' "$dir" "${specs[@]}")
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return

  client=$(conda_client) || return
  echo "Creating $dir from $2" >&2
  [[ ! -d $dir/conda-meta ]] || rm -rf "$dir"
  "$client" create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "${specs[@]}" >&2 || return
  echo "$wanted" >"$stamp"
)

ensure_tools() {
  ensure_env "$repo_root/build/tools" "$repo_root/scripts/tools-env.txt"
}

# Puts the development tools first on PATH, and the devtools package on Python's path.
use_tools() {
  ensure_tools || return
  # The tools' own micromamba trusts only conda-forge's certificates, not this machine's.
  machine_conda_client=$(conda_client) || return
  export machine_conda_client
  export PATH=$repo_root/build/tools/bin:$PATH PYTHONPATH=$repo_root/scripts PYTHONNOUSERSITE=1
}
