// The pipeline's parameters, held to nextflow_schema.json without a plugin, since plugins need a network.

include { splitWords } from './words'

def declared() {
    def schema = new groovy.json.JsonSlurper().parseText(projectDir.resolve('nextflow_schema.json').text)
    schema['$defs'].values().collectEntries { group ->
        group.properties.collectEntries { name, rule -> [name, rule + [required: name in (group.required ?: [])]] }
    }
}

def usage() {
    def lines = declared().collect { name, rule ->
        "  --${name.padRight(14)}${rule.description}" + (rule.get('default') ? " Default: ${rule.get('default')}" : '')
    }
    (['nextflow run nextflow/main.nf --input SHEET.csv --outdir DIR [options]', ''] + lines).join('\n')
}

// Returns the parameters with PLINK's as words, and each flag as a boolean: Groovy takes the string 'false' for true.
def checkedParams(typed) {
    def rules = declared()
    def flags = rules.findAll { _name, rule -> rule.type == 'boolean' }.keySet()
    def given = typed.collectEntries { name, value -> [name, value] } + swallowed(typed, flags)
    def unknown = (given.keySet() - rules.keySet()).collect { name ->
        "--${name} is not a parameter of the pipeline. Options of `mdr run` go in --mdr_args='...'; --help lists the rest."
    }
    def faults = unknown + rules.collect { name, rule -> faultOf(name, given[name], rule) }.findAll()
    if (workflow.containerEngine == 'apptainer' && given.image == rules.image.get('default')) {
        faults.add('No image is published. Build one as docs/pipelines.md says, and give the absolute path of its .sif file with --image.')
    }
    if (faults) {
        error(faults.join('\n'))
    }
    def settings = given + flags.collectEntries { name -> [name, given[name].toString() == 'true'] }
    settings + [filters: settings.qc ? splitWords(given.qc_args ?: '', '--qc_args') : [], window: splitWords(given.prune_args ?: '', '--prune_args')]
}

// In `--qc --mdr_args='--order 3'`, Nextflow takes the second word for the value of --qc, because it holds a space.
def swallowed(typed, flags) {
    flags.collectEntries { flag ->
        def match = typed[flag].toString() =~ /(?s)^--(input|\w+_args)=(.*)/
        match ? [(flag): true, (match.group(1)): match.group(2)] : [:]
    }
}

def faultOf(name, value, rule) {
    if (value == null) {
        return rule.required ? "--${name} is missing. ${rule.description}" : null
    }
    if (rule.type == 'boolean') {
        return value.toString() in ['true', 'false'] ? null : "--${name} is '${value}'. Give true or false, as in --${name} true."
    }
    if (value.toString() == 'true') {
        return "--${name} has no value. If the value starts with a dash, write --${name}='VALUE'."
    }
    if (rule.type == 'integer') {
        def valid = value.toString() ==~ /\d{1,9}/ && value.toString().toInteger() in (rule.minimum..rule.maximum)
        return valid ? null : "--${name} is '${value}'. Give a whole number from ${rule.minimum} to ${rule.maximum}."
    }
    rule.pattern && !(value.toString() ==~ rule.pattern) ? "--${name} is '${value}'. ${rule.errorMessage}" : null
}
