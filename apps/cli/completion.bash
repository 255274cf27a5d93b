# Completion of baum's commands, options, keys and components, for bash.
# shellcheck shell=bash

_baum() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}
complete -o default -F _baum baum
