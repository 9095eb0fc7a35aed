// Options of `mdr run`, made fit for tasks that run in other folders and on other machines.

include { checkSignals      } from '../../subworkflows/mdrplugin/mdr/checks'
include { existing ; locate } from './paths'
include { splitWords        } from './words'

// Returns the words with each file under its bare name, those files, and apart from them the plugin files.
def parseOptions(text, folder, where) {
    def words = splitWords(text ?: '', where).collectMany { word -> word ==~ /--[\w-]+=.*/ ? word.split('=', 2).toList() : [word] }
    def parsed = [words: [], files: [], plugins: []]
    words.eachWithIndex { word, position ->
        def option = optionBefore(words, position)
        checkWord(option, word, where)
        if (option == '--plugin') {
            parsed.words.removeLast()
            parsed.plugins.add(existing(word, folder, "${where}, ${option}"))
        }
        else if (option == '--kinship') {
            def files = word in ['auto', 'none'] ? [] : grmFiles(word, folder, "${where}, ${option}")
            parsed.files.addAll(files)
            parsed.words.add(files ? files.first().name : word)
        }
        else if (namesFile(option, word, folder)) {
            parsed.files.add(existing(word, folder, "${where}, ${option}"))
            parsed.words.add(parsed.files.last().name)
        }
        else {
            parsed.words.add(word)
        }
    }
    parsed
}

// The option that a word is a value of. Only --between takes two.
def optionBefore(words, position) {
    position > 1 && words[position - 2] == '--between' ? '--between' : position ? words[position - 1] : ''
}

def checkWord(option, word, where) {
    def reserved = [
        '--out': 'Use --outdir.',
        '--part': 'Use --parts.',
        '--threads': 'Use --part_cpus.',
        '--condition': 'Use --signals, and the pipeline runs the rounds.',
        '--checkpoint': 'Use -resume.',
        '--pheno': "Use the samplesheet's pheno column, or replication_pheno.",
        '--covar': "Use the samplesheet's covar column, or replication_covar.",
        '--discovery': 'Leave it out.',
    ]
    if (reserved.containsKey(word)) {
        error("${where} holds ${word}, which the pipeline sets itself. ${reserved[word]}")
    }
    if (option == '--signals' && word.isInteger()) {
        checkSignals(word.toInteger())
    }
}

// A plugin's options are unknown here, so any value that looks like a path and names a file counts as one.
def namesFile(option, word, folder) {
    def known = ['--keep', '--remove', '--extract', '--exclude', '--regions-file', '--fold-file', '--require-file', '--between', '--genes', '--sample', '--sample-columns']
    option in known || (option.startsWith('--') && (option.endsWith('-file') || word =~ '[./]' && locate(word, folder).isFile()))
}

// A GRM is a matrix and its ID file. It may be named by either, or by their prefix.
def grmFiles(name, folder, where) {
    def endings = ['.grm.bin', '.grm', '.grm.gz', '.grm.zst', '.grm.sp', '.rel', '.rel.gz', '.rel.zst', '.rel.bin']
    def start = name.replaceFirst('[.]id$', '')
    def meant = endings.any { ending -> name.endsWith(ending) } && locate(name, folder).isFile()
        ? [name]
        : endings.collectMany { ending -> [name + ending] + (start.endsWith(ending.take(4)) ? [start + ending.drop(4)] : []) }
    def found = meant.findAll { matrix -> locate(matrix, folder).isFile() }
    if (found.size() > 1) {
        error("${where}: ${name} fits ${found.join(' and ')}. Name one of them.")
    }
    if (!found) {
        error("${where}: ${name} is neither a GRM's file nor its prefix. Give auto, none, or a file such as cohort.grm.bin. Relative paths start from ${folder.toUriString()}.")
    }
    def ids = found.first().replaceFirst('([.]grm|[.]rel)([.](bin|gz|zst|sp))?$', '$1.id')
    [existing(found.first(), folder, where), existing(ids, folder, where)]
}
