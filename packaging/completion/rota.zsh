#compdef rota rotad
# Completion of rota and rotad for zsh. `rota complete` knows the words, and none is evaluated.

local program=${${(Q)words[1]}%d} line word
local -a answer finished unfinished
program=${program/#\~\//$HOME/}
whence -p -- "$program" >/dev/null || program=rota
answer=("${(@f)$(command "$program" complete "$service" "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" \
    2>/dev/null)}")

for line in "${(@)answer[2,-1]}"; do
    word=${line%%$'\t'*}
    line=${line#*$'\t'}
    line=${${word//\\/\\\\}//:/\\:}${line:+:${line//\\/\\\\}}
    if [[ $word == *= ]]; then unfinished+=("$line"); else finished+=("$line"); fi
done

local result=1
_describe word finished -- unfinished -S '' && result=0
[[ $answer[1] == nothing ]] || compset -P '--[^=]#='
case $answer[1] in
folders) _files -/ && result=0 ;;
files) _files && result=0 ;;
commands) _command_names -e && result=0 ;;
esac
return result
