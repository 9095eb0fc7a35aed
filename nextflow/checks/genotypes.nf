// The genotype files that one cell of the samplesheet names.

include { existing ; locate } from './paths'
include { valuesOf          } from './words'

// Returns each genotype file with its companions, and apart from them a .sample that belongs to no one BGEN.
def genotypeSources(cell, folder, where) {
    if (!cell) {
        error("${where}: the value is empty. Name a VCF, a BCF, a BGEN, a PLINK fileset or a table.")
    }
    def names = cell.tokenize(';').collectMany { name -> numbered(name.trim()) }.collectMany { name -> matching(name, folder, where) }
    def paths = names.collect { name -> existing(leadingFile(name, folder, where), folder, where).normalize() }.unique()
    def samples = paths.findAll { path -> path.extension == 'sample' }
    def sources = (paths - samples).collect { path -> [path] + companions(path, where) }
    if (samples.size() > 1 || !sources) {
        error("${where}: ${samples.collect { path -> path.name }.join(' and ')} must come with BGEN files, and only one can serve them all.")
    }
    def namesakes = sources.flatten().groupBy { path -> path.name }.values().find { group -> group.size() > 1 }
    if (namesakes) {
        error("${where}: ${namesakes.take(2).join(' and ')} have one name, and a task holds them in one folder. Link to them under different names.")
    }
    [sources: sources, samples: samples]
}

// As in a shell, chr{1..22}.bgen is 22 names. Unlike a pattern, it shows when one is absent.
def numbered(name) {
    def range = name =~ /\{(\d{1,3})\.\.(\d{1,3})\}/
    if (!range.find()) {
        return [name]
    }
    def width = range.group(1).startsWith('0') ? range.group(1).size() : 1
    (range.group(1).toInteger()..range.group(2).toInteger()).collect { number -> name.replace(range.group(0), number.toString().padLeft(width, '0')) }
}

// The matches of a pattern, with chr2 before chr10.
def matching(name, folder, where) {
    if (!(name =~ /[*?\[{]/) || name.startsWith('http')) {
        return [name]
    }
    def pattern = locate(name, folder).toUriString()
    def found = files(pattern).findAll { path -> !(path.extension in ['tbi', 'csi', 'bgi', 'log']) }
    if (!found) {
        error("${where}: no file matches ${pattern}. Relative paths start from ${folder.toUriString()}.")
    }
    found.collect { path -> path.toUriString() }.sort { path -> path.replaceAll(/\d+/) { digits -> digits.padLeft(12, '0') } }
}

def filesets() {
    [bed: ['bim', 'fam'], pgen: ['pvar', 'psam'], ped: ['map'], tped: ['tfam'], bgen: []]
}

// A fileset may be named by its prefix or by any of its files.
def leadingFile(name, folder, where) {
    def plain = name.replaceFirst('[.]zst$', '')
    def fileset = filesets().find { _leader, members -> members.any { extension -> plain.endsWith('.' + extension) } }
    if (fileset) {
        def leader = plain.replaceFirst('[^.]+$', fileset.key)
        def pgen = plain.replaceFirst('[^.]+$', 'pgen')
        return fileset.key == 'bed' && !locate(leader, folder).isFile() && locate(pgen, folder).isFile() ? pgen : leader
    }
    if (locate(name, folder).isFile()) {
        def bgen = name.replaceFirst('[.]sample$', '.bgen')
        return locate(bgen, folder).isFile() ? bgen : name
    }
    def found = filesets().keySet().collect { leader -> name + '.' + leader }.findAll { leader -> locate(leader, folder).isFile() }
    if (found.size() > 1) {
        error("${where}: the prefix ${name} fits ${found.join(' and ')}. Name one of them.")
    }
    found ? found.first() : name
}

def companions(source, where) {
    def optional = source.extension == 'bgen' ? [source.baseName + '.sample'] : [source.name + '.tbi', source.name + '.csi']
    // --make-bpgen writes a .bim and .fam beside the .pgen.
    def beside = ['pvar', 'pvar.zst', 'bim'].find { extension -> source.resolveSibling("${source.baseName}.${extension}").isFile() }
    def members = filesets().getOrDefault(source.extension == 'pgen' && beside == 'bim' ? 'bed' : source.extension, []).collect { extension ->
        def choices = ['', '.zst'].collect { ending -> source.resolveSibling("${source.baseName}.${extension}${ending}") }
        choices.find { path -> path.isFile() } ?: error("${where}: ${source.name} needs ${choices.first().name} beside it.")
    }
    members + optional.collect { name -> source.resolveSibling(name) }.findAll { path -> path.isFile() }
}

// All that QC depends on, so that rows which share it share their QC.
def forPlink(cohort, filters, where) {
    def other = cohort.sources.find { files -> !(files.first().name =~ /\.(bed|pgen|bgen|bcf|vcf)(\.b?gz)?$/) }
    if (other) {
        error("${where}: --qc and --prune need VCF, BCF, BGEN, .bed or .pgen files, but found ${other.first().name}.")
    }
    def whole = filters.find { word -> word ==~ /--(king-cutoff|thin-indiv).*/ }
    if (whole && cohort.sources.size() > 1) {
        error("${where}: ${whole} in --qc_args would keep other samples in each of these files. Run it beforehand, and give its list to --keep in mdr_args.")
    }
    def sample = cohort.files.findAll { path -> path.name in valuesOf(cohort.words, '--sample') }
    def given = [
        sources: cohort.sources.collect { files -> sample && files.first().extension == 'bgen' ? [files.first()] + sample : files },
        autosomes: numberAfter(cohort.words, '--autosomes', where),
        threshold: numberAfter(cohort.words, '--hard-call-threshold', where),
    ]
    given + [key: given.toString().md5()]
}

def numberAfter(words, flag, where) {
    def value = valuesOf(words, flag).find()
    if (flag in words && !value?.isNumber()) {
        error("${where}: ${flag} is '${value ?: ''}'. Give a number.")
    }
    value
}
