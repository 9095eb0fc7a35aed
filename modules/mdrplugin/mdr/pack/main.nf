process MDR_PACK {
    tag "${meta.id}"
    label 'process_low'

    // The pack holds individual genotypes, and nf-core's pipelines publish every output unless told not to.
    publishDir enabled: false

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(meta), path(genotypes, stageAs: 'genotypes/*'), path(pheno, stageAs: 'pheno/*'), path(covar, stageAs: 'covar/*'), val(options), path(option_files)
    path plugins, stageAs: 'plugins/*'

    output:
    tuple val(meta), path("${prefix}.mdrpack"), emit: pack
    tuple val(meta), path("${prefix}.forecast.json"), emit: forecast, optional: true
    path "versions.yml", emit: versions, topic: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    def plugin_args = [plugins].flatten().collect { plugin -> '--plugin ' + quote(plugin) }.join(' ')
    // Upstream steps order their files differently, so only the extension tells them apart.
    def names = [genotypes].flatten().collect { staged -> staged.toString() }
    def lists = names.findAll { name -> name.endsWith('.prune.in') }
    def sources = (names - lists).findAll { name -> !(name =~ /\.(bim|fam|pvar|pvar\.zst|psam|map|tfam|sample|tbi|csi|bgi)$/) }
    if (lists && "${args} ${options}" =~ /--extract\b/) {
        error("${meta.id} has both a .prune.in and --extract, which each list the variants to keep. Give only one.")
    }
    // A chromosome without its list would be left out whole.
    if (lists.size() > 1 && lists.size() < sources.size()) {
        error("${meta.id} has ${sources.size()} genotype files and ${lists.size()} .prune.in lists. Give a list for each file, or one for all.")
    }
    def kept = lists.size() > 1 ? 'all.prune.in' : lists.find()
    // One file staged under two names would be read, and listed in the result, twice.
    def covar_file = pheno && covar && pheno.toRealPath() == covar.toRealPath() ? pheno : covar
    """
    ${lists.size() > 1 ? "awk 1 ${lists.collect { name -> quote(name) }.join(' ')} > ${kept}" : ''}
    mdr pack \\
        ${sources.collect { name -> quote(name) }.join(' ')} \\
        ${kept ? '--extract ' + quote(kept) : ''} \\
        ${pheno ? '--pheno ' + quote(pheno) : ''} \\
        ${covar ? '--covar ' + quote(covar_file) : ''} \\
        ${plugin_args} \\
        ${args} \\
        ${options} \\
        --threads ${task.cpus} \\
        --out ${quote(prefix)}

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch ${quote(prefix)}.mdrpack
    echo '{"parts": 1}' > ${quote(prefix)}.forecast.json

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """
}

def quote(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}
