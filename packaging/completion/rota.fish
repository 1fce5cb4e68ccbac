# Completion of rota and rotad for fish. `rota complete` knows the words, and none is evaluated.

function __rota_ask
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex 'd$' '' -- $words[1])
    command --query -- $program; or set program rota
    set words[1] (string replace --regex '.*/' '' -- $words[1])
    set -g __rota_answer (command $program complete $words "$current" 2>/dev/null)
    return 0
end

function __rota_words
    string join \n -- $__rota_answer[2..]
    set -l current (commandline --current-token --cut-at-cursor)
    switch "$__rota_answer[1]"
        case folders
            __fish_complete_directories "$current" ''
        case commands
            __fish_complete_command
    end
end

# fish keeps a condition's result for the rest of one completion, so the question is asked once.
for program in rota rotad
    complete --command $program --erase
    complete --command $program --no-files --condition __rota_ask --arguments '(__rota_words)'
    complete --command $program --force-files --condition __rota_ask \
        --condition 'contains -- "$__rota_answer[1]" files commands'
end
