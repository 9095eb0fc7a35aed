// The samplesheet, read and checked whole before any task starts.

include { stageable                  } from '../../subworkflows/mdrplugin/mdr/checks'
include { genotypeSources ; forPlink } from './genotypes'
include { parseOptions               } from './options'
include { existing                   } from './paths'
include { inherited                  } from './replication'
include { joinWords ; without        } from './words'

// Returns the rows, each with what the steps of the pipeline need of it, and the plugin files.
def readSamplesheet(sheet, settings) {
    def shared = parseOptions(settings.mdr_args, launchDir, '--mdr_args')
    shared.words.addAll(0, settings.pcs ? ['--pcs', settings.pcs.toString()] : [])
    def rows = readRows(sheet)
    def repeated = rows.groupBy { row -> row.id.toLowerCase() }.values().find { namesakes -> namesakes.size() > 1 }
    if (repeated?.first()?.id) {
        error("${repeated[1].where}: the id '${repeated[1].id}' is also on line ${repeated[0].line}. Give each row its own.")
    }
    def analyses = rows.collect { row -> analysisOf(row, shared, settings, sheet.parent) }
    if (rows.size() > 25 && analyses.any { analysis -> !(analysis.meta.mdr_args =~ /--permutations /) }) {
        log.warn("Across ${rows.size()} rows, the default 1,000 permutations and two orders can show nothing significant. Give at least --permutations ${40 * rows.size()} and --p-values exact in --mdr_args.")
    }
    [rows: analyses, plugins: shared.plugins.collect { path -> stageable(path) }]
}

def analysisOf(row, shared, settings, folder) {
    checkId(row)
    def cohort = cohortOf(row, ['genotypes', 'pheno', 'covar', 'mdr_args'], shared, folder)
    cohort.words.addAll(row.pheno_name ? ['--pheno-name', row.pheno_name] : [])
    def analysis = cohort.subMap('genotypes', 'pheno', 'covar') + [check: checkOf(row.id, cohort)]
    if (settings.qc || settings.prune) {
        analysis.for_plink = forPlink(cohort, settings.filters, "${row.where}, genotypes")
        // PLINK would blank the zeros of a covariate, and recode the status, so only its genotypes and IDs are used.
        def own = analysis.for_plink.sources.first().findAll { path -> path.name =~ /\.(fam|psam|sample)(\.zst)?$/ }
        def update = settings.filters.find { word -> word in ['--update-ids', '--update-sex'] }
        if (own && update) {
            error("${row.where}: ${update} in --qc_args would not reach the analysis, which reads ${own.first().name}. Update that file first.")
        }
        def columns = '--sample-columns' in cohort.words ? [] : own.collectMany { path -> ['--sample-columns', path.name] }
        cohort.words = without(cohort.words, ['--sample', '--format']) + columns
        cohort.files = (cohort.files + own).unique()
        // These give the samples of a VCF other IDs, which cannot be checked until PLINK has run.
        if (!own && settings.filters.any { word -> word in ['--id-delim', '--idspace-to', '--update-ids'] }) {
            analysis.check = null
        }
    }
    analysis.meta = [id: row.id, mdr_args: joinWords(cohort.words), mdr_files: cohort.files]
    if (row.replication) {
        def second = cohortOf(row, ['replication', 'replication_pheno', 'replication_covar', 'replication_args'], [words: [], files: []], folder)
        second.words.addAll(0, inherited(cohort.words, second, row.where))
        analysis.replication = second.subMap('genotypes', 'pheno', 'covar') + [mdr_args: joinWords(second.words), mdr_files: second.files]
        def words = without(second.words, ['--model', '--signal', '--counted', '--verdict', '--interactions'])
        analysis.replication_check = checkOf("${row.id} replication", second + [words: words])
    }
    else if (row.any { column, value -> column.startsWith('replication_') && value }) {
        error("${row.where}: the replication column is empty, but others that describe it are not. Name that cohort's genotypes there.")
    }
    analysis
}

// The columns are those of the genotypes, the phenotypes, the covariates and the options.
def cohortOf(row, columns, shared, folder) {
    def places = columns.collect { column -> "${row.where}, ${column}" }
    def own = parseOptions(row[columns[3]], folder, places[3])
    if (own.plugins) {
        error("${row.where}: ${columns[3]} holds --plugin. Plugins serve every row, so name them in --mdr_args.")
    }
    def found = genotypeSources(row[columns[0]], folder, places[0])
    def files = (shared.files + own.files + found.samples).collect { path -> path.normalize() }.unique()
    def namesakes = files.groupBy { path -> path.name }.values().find { group -> group.size() > 1 }
    if (namesakes) {
        error("${row.where}: the options name ${namesakes.join(' and ')}. A task holds them in one folder, so rename one.")
    }
    def tables = [1, 2].collect { at -> row[columns[at]] ? existing(row[columns[at]], folder, places[at]) : [] }
    [found.sources, tables, files].flatten().each { path -> stageable(path) }
    def words = shared.words + own.words + found.samples.collectMany { path -> ['--sample', path.name] }
    [sources: found.sources, genotypes: found.sources.flatten(), pheno: tables[0], covar: tables[1], words: words, files: files]
}

def checkOf(id, cohort) {
    [[id: id.toString()], cohort.genotypes, cohort.pheno, cohort.covar, joinWords(cohort.words), cohort.files]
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
    def known = ['id', 'genotypes', 'pheno', 'pheno_name', 'covar', 'mdr_args', 'replication', 'replication_pheno', 'replication_covar', 'replication_args']
    if (!header.containsAll(['id', 'genotypes']) || !known.containsAll(header) || header.toSet().size() < header.size()) {
        error("""${sheet.name} has the columns ${header}. It needs id and genotypes, and may have ${known.drop(2).join(', ')}, each once.
            |Save it as UTF-8 text with commas between the columns, or with tabs under a name that ends in .tsv.""".stripMargin())
    }
}

def checkId(row) {
    if (!(row.id ==~ /\w[\w.+-]{0,99}/)) {
        error("${row.where}: the id is '${row.id}'. It names files, so use up to 100 letters, digits and ._+-, starting with a letter or digit.")
    }
    if (row.id ==~ /(?i)multiqc|pipeline_info|summary\.(tsv|log)|.*_mqc/) {
        error("${row.where}: the id '${row.id}' would clash with the pipeline's own outputs. Choose another.")
    }
}
