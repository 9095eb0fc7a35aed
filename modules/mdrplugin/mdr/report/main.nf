process MDR_REPORT {
    tag "${meta.id}"
    label 'process_single'

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(meta), path(result, stageAs: 'result/*')

    output:
    tuple val(meta), path("${prefix}.html"), emit: report
    tuple val(meta), path("${prefix}.*.{svg,pdf,png}"), emit: figures, optional: true
    path "versions.yml", emit: versions, topic: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    def files = [result].flatten()
    """
    mdr report \\
        ${quote(files[0])} \\
        ${files[1] ? '--replication ' + quote(files[1]) : ''} \\
        ${args} \\
        --out ${quote(prefix)}

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch ${quote(prefix)}.html

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """
}

def quote(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}
