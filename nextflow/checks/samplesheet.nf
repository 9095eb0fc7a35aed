// The samplesheet, read and checked whole before any task starts.

include { stageable                        } from '../../subworkflows/mdrplugin/mdr/checks'
include { existing ; locate ; parseOptions } from './options'
include { joinWords                        } from './words'

// Returns the inputs of the MDR subworkflow: a cohort for each row, and the plugin files.
def readSamplesheet(sheet, mdr_args, for_plink) {
    def shared = parseOptions(mdr_args, launchDir, '--mdr_args')
    def rows = readRows(sheet)
    def repeated = rows.groupBy { row -> row.id.toLowerCase() }.values().find { namesakes -> namesakes.size() > 1 }
    if (repeated?.first()?.id) {
        error("${repeated[1].where}: the id '${repeated[1].id}' is also on line ${repeated[0].line}. Give each row its own.")
    }
    def cohorts = rows.collect { row ->
        checkId(row)
        def genotypes = genotypeFiles(row, sheet.parent, for_plink)
        def tables = ['pheno', 'covar'].collect { column -> row[column] ? existing(row[column], sheet.parent, "${row.where}, ${column}") : [] }
        [metaOf(row, shared, sheet.parent), genotypes] + tables
    }
    [cohorts: cohorts, plugins: shared.plugins]
}

def readRows(sheet) {
    if (!sheet.isFile()) {
        error("--input: there is no file ${sheet.toUriString()}.")
    }
    // Spreadsheets start a UTF-8 file with a byte order mark.
    def lines = new String(sheet.bytes, 'UTF-8').replace('\uFEFF', '').readLines()
    def records = lines
        .withIndex(1)
        .collect { text, line -> [line: line, cells: cellsOf(text, sheet.extension == 'tsv' ? '\t' : ',')] }
        .findAll { record -> record.cells.any() }
    def header = records ? records.first().cells.reverse().dropWhile { name -> !name }.reverse() : []
    checkHeader(header, sheet)
    if (records.size() == 1) {
        error("${sheet.name} has a header but no rows. Add a row for each cohort.")
    }
    records.tail().collect { record ->
        def where = "${sheet.name}, line ${record.line}"
        if (record.cells.drop(header.size()).any()) {
            error("${where}: there are more values than the ${header.size()} columns. Put a value that holds a comma in double quotes.")
        }
        [id: '', line: record.line, where: where] + [header, record.cells].transpose().collectEntries()
    }
}

// Nextflow's splitCsv does not read the doubled quote with which spreadsheets write a quote.
def cellsOf(text, separator) {
    (separator + text).findAll("${separator} *(?:\"((?:[^\"]|\"\")*+)\" *(?=${separator}|\$)|([^${separator}]*))") { _all, quoted, plain ->
        (quoted?.replace('""', '"') ?: plain ?: '').trim()
    }
}

def checkHeader(header, sheet) {
    def known = ['id', 'genotypes', 'pheno', 'pheno_name', 'covar', 'mdr_args']
    if (!header.containsAll(['id', 'genotypes']) || !known.containsAll(header) || header.toSet().size() < header.size()) {
        error("""${sheet.name} has the columns ${header}. It needs id and genotypes, and may have ${known.drop(2).join(', ')}, each once.
            |Save it as UTF-8 text with commas between the columns, or with tabs under a name that ends in .tsv.""".stripMargin())
    }
}

def checkId(row) {
    if (!(row.id ==~ /\w[\w.+-]{0,99}/)) {
        error("${row.where}: the id is '${row.id}'. It names files, so use up to 100 letters, digits and ._+-, starting with a letter or digit.")
    }
    if (row.id ==~ /(?i)multiqc|pipeline_info|.*_mqc/) {
        error("${row.where}: the id '${row.id}' would clash with the pipeline's own outputs. Choose another.")
    }
}

def metaOf(row, shared, folder) {
    def own = parseOptions(row.mdr_args, folder, "${row.where}, mdr_args")
    if (own.plugins) {
        error("${row.where}: mdr_args holds --plugin. Plugins serve every row, so name them in --mdr_args.")
    }
    def files = (shared.files + own.files).collect { path -> path.normalize() }.unique()
    def namesakes = files.groupBy { path -> path.name }.values().find { group -> group.size() > 1 }
    if (namesakes) {
        error("${row.where}: the options name ${namesakes.join(' and ')}. A task holds them in one folder, so rename one.")
    }
    def words = shared.words + own.words + (row.pheno_name ? ['--pheno-name', row.pheno_name] : [])
    [id: row.id, mdr_args: joinWords(words), mdr_files: files]
}

def genotypeFiles(row, folder, for_plink) {
    def where = "${row.where}, genotypes"
    if (!row.genotypes) {
        error("${where}: the value is empty. Name a VCF, a BCF, a PLINK fileset or a table.")
    }
    def names = row.genotypes.tokenize(';').collect { name -> name.trim() }
    def sources = names.collect { name -> existing(leadingFile(name, folder, where), folder, where) }.unique()
    if (for_plink && (sources.size() > 1 || !(sources.first().name =~ /\.(bed|pgen|bcf|vcf)(\.b?gz)?$/))) {
        error("${where}: --qc and --prune need one VCF, BCF, .bed or .pgen, but found ${row.genotypes}.")
    }
    sources.collectMany { source -> [source] + companions(source, where) }
}

def filesets() {
    [bed: ['bim', 'fam'], pgen: ['pvar', 'psam'], ped: ['map'], tped: ['tfam']]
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
        return name
    }
    def found = filesets().keySet().collect { leader -> name + '.' + leader }.findAll { leader -> locate(leader, folder).isFile() }
    if (found.size() > 1) {
        error("${where}: the prefix ${name} fits ${found.join(' and ')}. Name one of them.")
    }
    found ? found.first() : name
}

def companions(source, where) {
    def indexes = ['.tbi', '.csi'].collect { ending -> source.resolveSibling(source.name + ending) }
    // --make-bpgen writes a .bim and .fam beside the .pgen.
    def beside = ['pvar', 'pvar.zst', 'bim'].find { extension -> source.resolveSibling("${source.baseName}.${extension}").isFile() }
    def members = filesets().getOrDefault(source.extension == 'pgen' && beside == 'bim' ? 'bed' : source.extension, []).collect { extension ->
        def choices = ['', '.zst'].collect { ending -> source.resolveSibling("${source.baseName}.${extension}${ending}") }
        choices.find { path -> path.isFile() } ?: error("${where}: ${source.name} needs ${choices.first().name} beside it.")
    }
    (members + indexes.findAll { path -> path.isFile() }).collect { path -> stageable(path) }
}
