// Finds what must be known of a file before QC: its dosages and other fields, its size, and whether it numbers chromosomes 23 to 26.
process PLINK2_PROBE {
    tag "${name}"
    label 'process_single'

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(id), val(name), path(files), val(probe)

    output:
    tuple val(id), path("traits.txt"), emit: traits

    script:
    def source = './' + [files].flatten().first().toStringEscape()
    def format = probe.format.replace('bcf', 'vcf')
    // Callers of sequence data write a GP of Phred scores, which is no dosage.
    def dosages = [
        vcf: "gzip -cdf ${source} | LC_ALL=C sed -nE '/^#CHROM/q; /ID=GP,.*[Pp]hred/d; s/^##FORMAT=<ID=(GT|DS|GP|DP|AD|FT),.*/\\1/p'",
        pgen: "plink2 --pgen ${source} --pgen-info ${resourceFlags(task)} > /dev/null 2>&1 && grep -i dosage plink2.log | grep -qv 'No dosages' && echo dosages",
    ]
    // With 95 autosomes PLINK renames none. To list all of a BGEN's variants it would decode them, but its log counts them.
    def listing = "plink2 ${probe.input} --chr-set 95 --chr-override file ${format == 'bgen' ? '--chr 23-26' : ''} --make-just-pvar cols= ${resourceFlags(task)}"
    // A fault in the file is left for the next step, whose message is shown.
    """
    ${probe.first.join('\n    ')}
    {
        ${dosages.getOrDefault(format, 'false')} || true
        if ${listing} > /dev/null 2>&1; then
            awk '/^#/ { next } { count++ } \$1 ~ /^2[3-6]\$/ { seen["numbered"] } \$5 ~ /,/ { seen["multiallelic"] } END { for (trait in seen) print trait; print count }' plink2.pvar
            rm plink2.pvar
        fi
    } > traits.txt
    """

    stub:
    """
    touch traits.txt
    """
}

process PLINK2 {
    tag "${name}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "mdr-plugin:0.1.0"

    input:
    tuple val(id), val(name), path(files), val(commands)

    output:
    tuple val(id), path("{${name}.pgen,${name}.pvar,${name}.psam,${name}.smiss,${name}.snplist,${name}.logs,*.mindrem.id}", arity: '1..*'), emit: files
    path "versions.yml", topic: versions

    script:
    // One chromosome may well be left with no variant. It then has no fileset.
    """
    plink2() {
        command plink2 "\$@" ${resourceFlags(task)} || { status=\$?; grep -qE '^Error: (No variants|All .*variants? )' "\${@: -1}.log" || exit \$status; }
        cat "\${@: -1}.log" >> ${name}.logs
    }
    ${commands.join('\n    ')}

    if [ -e ${name}.pvar ]; then grep -v '^#' ${name}.pvar | cut -f 3 > ${name}.snplist; fi
    rm -f ${name.replaceFirst(/\w+$/, '')}{called.pgen,masked.vcf.gz}
    ${writeVersion(task)}
    """

    stub:
    """
    touch ${name}.{pgen,pvar,psam,smiss,snplist,logs}

    ${writeVersion(task)}
    """
}

// Left alone, PLINK 2 reserves half of the machine's memory, whatever the task was given.
def resourceFlags(task) {
    "--threads ${task.cpus}" + (task.memory ? " --memory ${task.memory.toMega().intdiv(5) * 4}" : '')
}

def writeVersion(task) {
    """printf '"%s":\\n    plink2: %s\\n' "${task.process}" "\$(command plink2 --version | sed 's/^PLINK v//; s/ .*//')" > versions.yml"""
}
