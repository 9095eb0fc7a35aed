process MDR_FINGERPRINT {
    tag "${meta.id}"
    label 'process_single'

    // Nextflow cannot see that a program has changed, so this asks again on each -resume.
    cache false

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    val meta

    output:
    tuple val(meta), path("fingerprint.txt"), emit: digest
    path "versions.yml", emit: versions, topic: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    """
    mdr plugins --fingerprint > fingerprint.txt

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """

    stub:
    """
    touch fingerprint.txt

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """
}
