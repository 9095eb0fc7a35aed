// Finds the files that the samplesheet and the options name.
// The strict parser of Nextflow 25.04.0 lets two scripts include this one only while it includes nothing itself.

def locate(name, folder) {
    name.contains('://') ? file(name, glob: false) : folder.resolve(name.replaceFirst('^~(?=/)', System.getProperty('user.home')))
}

def existing(name, folder, where) {
    def path = locate(name, folder)
    if (!path.isFile()) {
        error("${where}: there is no file ${path.toUriString()}. Relative paths start from ${folder.toUriString()}.")
    }
    path
}
