process MDR_MERGE {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(meta), path(parts, stageAs: 'parts/*'), path(pack, stageAs: 'pack/*'), path(condition, stageAs: 'previous/*'), path(option_files)
    path plugins, stageAs: 'plugins/*'

    output:
    tuple val(meta), path("${prefix}.json"), emit: result
    tuple val(meta), path("${prefix}.*.tsv"), emit: tables
    tuple val(meta), path("${prefix}_mqc.json"), emit: multiqc
    tuple val(meta), path("${prefix}.log"), emit: log
    path "versions.yml", emit: versions, topic: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    def plugin_args = [plugins].flatten().collect { plugin -> '--plugin ' + quote(plugin) }.join(' ')
    // With no cache at home, keep the compiled search beside the one file that the subworkflow gives every task.
    """
    if [ -L mdr-installed.txt ] && [ ! -w "\${XDG_CACHE_HOME:-\${HOME:-}/.cache}/mdr-plugin" ]; then
        export XDG_CACHE_HOME="\$(dirname "\$(readlink mdr-installed.txt)")"
    fi

    mdr merge \\
        parts/* \\
        --data ${quote(pack)} \\
        ${plugin_args} \\
        ${args} \\
        --threads ${task.cpus} \\
        --out ${quote(prefix)}

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    echo '{}' > ${quote(prefix)}.json
    touch ${quote(prefix)}{.orders.tsv,.top.tsv,.effects.tsv,_mqc.json,.log}

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """
}

def quote(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}
