# shellcheck shell=bash
# Completion for ftrl. It reads the program's help, so it is never out of date.

_ftrl() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$1" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')"
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help-all 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p')
  else
    case $3 in
      --format) choices='csv tsv criteo libsvm libffm vw jsonl' ;;
      --algorithm) choices='ftrl-proximal dual-averaging ogd' ;;
      --shape) choices='criteo ad-log' ;;
      --order) choices='auto given shuffled' ;;
      --metric) choices='log-loss auc group-auc group-ndcg' ;;
      --rate) choices='per-coordinate global inverse-sqrt constant' ;;
      *) return ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _ftrl ftrl
