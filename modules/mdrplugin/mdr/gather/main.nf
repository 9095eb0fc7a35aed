process MDR_GATHER {
    tag "${meta.id}"
    label 'process_single'

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(meta), path(results, stageAs: 'results/*'), path(replications, stageAs: 'replications/*'), val(failed), val(failed_replications)

    output:
    tuple val(meta), path("${prefix}.tsv"), emit: table
    tuple val(meta), path("${prefix}_mqc.json"), emit: multiqc
    tuple val(meta), path("${prefix}.log"), emit: log
    path "versions.yml", emit: versions, topic: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    mdr gather \\
        ${[results, replications].flatten().collect { staged -> quote(staged) }.join(' ')} \\
        ${failed.collect { name -> '--failed ' + quote(name) }.join(' ')} \\
        ${failed_replications.collect { name -> '--failed-replication ' + quote(name) }.join(' ')} \\
        ${args} \\
        --out ${quote(prefix)} \\
        > ${quote(prefix)}.log 2>&1 || { cat ${quote(prefix)}.log >&2; exit 1; }

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch ${quote(prefix)}{.tsv,_mqc.json,.log}

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """
}

def quote(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}
