# shellcheck shell=bash
# Completion of rota and rotad for bash. `rota complete` knows the words, and none is evaluated.

_rota() {
    local words=() line=${COMP_LINE:0:COMP_POINT} index word

    # bash also splits at = and :, so join again what had no space between.
    for ((index = 0; index <= COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        ((index > 0)) && [[ $line != [[:space:]]* ]] || words+=("")
        line=${line#"${line%%[![:space:]]*}"}
        words[-1]+=${line:0:${#word}}
        line=${line:${#word}}
    done

    local program=${words[0]%d} answer
    program=${program/#\~\//$HOME/}
    type -P -- "$program" >/dev/null || program=rota
    mapfile -t answer < <(command "$program" complete "${1##*/}" "${words[@]:1}" 2>/dev/null)

    # Only $2, the end of the word, is replaced.
    local kept=${words[-1]%"$2"} quoted
    COMPREPLY=()
    for word in "${answer[@]:1}"; do
        word=${word%%$'\t'*}
        printf -v quoted %q "${word#"$kept"}"
        COMPREPLY+=("${quoted//\\,/,}")
    done

    case ${answer[0]:-} in
    folders) compopt -o dirnames ;;
    files) compopt -o default ;;
    commands)
        compopt -o default
        [[ $2 == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$2")
        ;;
    esac
    [[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *= ]] || compopt -o nospace
}

complete -F _rota rota rotad
