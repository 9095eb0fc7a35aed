process MDR_CHECK {
    tag "${meta.id}"
    label 'process_single'

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(meta), path(genotypes, stageAs: 'genotypes/*'), path(pheno, stageAs: 'pheno/*'), path(covar, stageAs: 'covar/*'), val(options), path(option_files)
    path plugins, stageAs: 'plugins/*'

    output:
    tuple val(meta), path("${prefix}.check.log"), emit: log
    path "versions.yml", emit: versions, topic: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    def plugin_args = [plugins].flatten().collect { plugin -> '--plugin ' + quote(plugin) }.join(' ')
    def sources = [genotypes].flatten().findAll { staged -> !(staged.name =~ /\.(bim|fam|pvar|pvar\.zst|psam|map|tfam|sample|tbi|csi|bgi)$/) }
    """
    mdr check \\
        ${sources.collect { source -> quote(source) }.join(' ')} \\
        ${pheno ? '--pheno ' + quote(pheno) : ''} \\
        ${covar ? '--covar ' + quote(covar) : ''} \\
        ${plugin_args} \\
        ${args} \\
        ${options} \\
        > ${quote(prefix)}.check.log

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch ${quote(prefix)}.check.log

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """
}

def quote(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}
