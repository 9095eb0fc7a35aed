// Small files that the subworkflow writes for its tasks.

// The same text always gives the same file with the same date, as -resume needs.
def sharedFile(name, text) {
    def path = workflow.workDir.resolve("mdr/${text.md5()}/${name}")
    if (!path.exists() || path.getText('UTF-8') != text) {
        path.parent.mkdirs()
        path.setText(text, 'UTF-8')
    }
    path
}

// For `mdr pack --history`. A file that an earlier task made has no origin, since the work folder will not last.
def historyOf(cohort, plugins) {
    def staged = ['genotypes/': cohort.genotypes, 'pheno/': cohort.pheno, 'covar/': cohort.covar, 'plugins/': plugins, '': cohort.files]
    def origins = staged.collectEntries { folder, paths ->
        [paths]
            .flatten()
            .collectEntries { path -> [folder + path.name, path.toAbsolutePath().normalize().toUriString()] }
            .findAll { _name, origin -> !origin.startsWith(workflow.workDir.toUriString() + '/') }
    }
    // MDR_PACK joins the chromosomes' lists of variants under this name.
    def lists = [cohort.genotypes].flatten().findAll { path -> path.name.endsWith('.prune.in') }
    def quoted = lists.collect { path -> "'" + origins.getOrDefault('genotypes/' + path.name, path.name).replace("'", "'\\''") + "'" }
    def recipes = lists.size() > 1 ? ['all.prune.in': "awk 1 ${quoted.join(' ')} > all.prune.in"] : [:]
    sharedFile('mdr-history.json', groovy.json.JsonOutput.toJson([origins: origins, recipes: recipes, steps: cohort.steps]))
}
