# pkseed works the choices out, and quotes them. They must never pass through compgen, which would
# expand a name such as $(date).
_pkseed() {
    mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" --complete "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
}
complete -o default -F _pkseed pkseed

_pkseedd() {
    COMPREPLY=()
    if [[ $2 == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$("${1/#\~\//$HOME/}" --help | grep -o -- '--[a-z-]*')" -- "$2")
    fi
}
complete -o default -F _pkseedd pkseedd
