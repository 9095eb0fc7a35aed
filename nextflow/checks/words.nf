// A string of options, as words that no shell interprets.

// Quotes group words as in a shell, but nothing is expanded or run.
def splitWords(text, where) {
    def word = /(?:[^\s'"]++|'[^']*+'|"[^"]*+")++/
    if (text.toString().replaceAll(word, '').trim()) {
        error("${where} has a quote that is never closed: ${text}")
    }
    text.toString().findAll(word).collect { quoted -> quoted.replaceAll(/'([^']*)'|"([^"]*)"/, '$1$2') }
}

def joinWords(words) {
    words.collect { word -> word ==~ /[\w.,:=+\/-]+/ ? word : "'" + word.replace("'", "'\\''") + "'" }.join(' ')
}

// The words after the last use of a flag, up to the next flag.
def valuesOf(words, flag) {
    flag in words ? words.drop(words.lastIndexOf(flag) + 1).takeWhile { word -> !word.startsWith('--') } : []
}

// Each flag with its values.
def optionsIn(words) {
    words.inject([]) { options, word -> word.startsWith('--') || !options ? options + [[word]] : options.init() + [options.last() + [word]] }
}

def without(words, flags) {
    optionsIn(words).findAll { option -> !(option.first() in flags) }.flatten()
}
