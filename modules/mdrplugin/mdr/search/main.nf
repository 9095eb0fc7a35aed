process MDR_SEARCH {
    tag "${meta.id} ${part}/${parts}"
    label 'process_medium'

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(meta), path(pack, stageAs: 'pack/*'), path(condition, stageAs: 'previous/*'), val(options), path(option_files), val(part), val(parts)
    path plugins, stageAs: 'plugins/*'

    output:
    tuple val(meta), path("${prefix}.${part}.part"), emit: part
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

    mdr run \\
        ${quote(pack)} \\
        ${condition ? '--condition ' + quote(condition) : ''} \\
        ${plugin_args} \\
        ${args} \\
        ${options} \\
        --part ${part}/${parts} \\
        --threads ${task.cpus} \\
        --out ${quote(prefix)}.${part}

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch ${quote(prefix)}.${part}.part

    printf '"%s":\\n    mdr-plugin: %s\\n' "${task.process}" "\$(mdr --version | sed 's/.* //')" > versions.yml
    """
}

def quote(text) {
    "'" + text.toString().replace("'", "'\\''") + "'"
}
