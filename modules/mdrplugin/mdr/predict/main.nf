process MDR_PREDICT {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(meta), path(result, stageAs: 'result/*'), path(pack, stageAs: 'pack/*'), path(genotypes, stageAs: 'replication/*'), path(pheno, stageAs: 'pheno/*'), path(covar, stageAs: 'covar/*'), val(options), path(option_files)
    path plugins, stageAs: 'plugins/*'

    // Each sample's risk is no output, because it comes with the sample's ID.
    output:
    tuple val(meta), path("${prefix}.replication.json"), emit: replication
    tuple val(meta), path("${prefix}.replication.tsv"), emit: table, optional: true
    tuple val(meta), path("${prefix}.replication.log"), emit: log
    path "versions.yml", emit: versions, topic: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    def plugin_args = [plugins].flatten().collect { plugin -> '--plugin ' + quote(plugin) }.join(' ')
    def sources = [genotypes].flatten().findAll { staged -> !(staged.name =~ /\.(bim|fam|pvar|pvar\.zst|psam|map|tfam|sample|tbi|csi|bgi)$/) }
    // One file staged under two names would be read, and listed in the result, twice.
    def covar_file = pheno && covar && pheno.toRealPath() == covar.toRealPath() ? pheno : covar
    """
    mdr predict \\
        ${quote(result)} \\
        ${sources.collect { source -> quote(source) }.join(' ')} \\
        ${"${args} ${options}" =~ /--(order|signal|model|top|verdict)\b/ ? '' : '--verdict'} \\
        ${pack ? '--discovery ' + quote(pack) : ''} \\
        ${pheno ? '--pheno ' + quote(pheno) : ''} \\
        ${covar ? '--covar ' + quote(covar_file) : ''} \\
        ${plugin_args} \\
        ${args} \\
        ${options} \\
        --out ${quote(prefix)} \\
        > ${quote(prefix)}.replication.log

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch ${quote(prefix)}.replication.{json,log}

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """
}

def quote(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}
