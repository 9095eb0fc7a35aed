"""The papers that the methods cite."""

RITCHIE = (
    "Ritchie MD, Hahn LW, Roodi N, Bailey LR, Dupont WD, Parl FF, Moore JH. Multifactor-dimensionality reduction "
    "reveals high-order interactions among estrogen-metabolism genes in sporadic breast cancer. "
    "Am J Hum Genet 2001;69:138-147."
)
BUSH = (
    "Bush WS, Edwards TL, Dudek SM, McKinney BA, Ritchie MD. Alternative contingency table measures improve the power "
    "and detection of multifactor dimensionality reduction. BMC Bioinformatics 2008;9:238. doi:10.1186/1471-2105-9-238"
)
VELEZ = (
    "Velez DR, White BC, Motsinger AA, Bush WS, Ritchie MD, Williams SM, Moore JH. A balanced accuracy function for "
    "epistasis modeling in imbalanced datasets using multifactor dimensionality reduction. "
    "Genet Epidemiol 2007;31:306-315. doi:10.1002/gepi.20211"
)
GORY = (
    "Gory J, et al. A comparison of internal model validation methods for multifactor dimensionality reduction in the "
    "case of genetic heterogeneity. BMC Res Notes 2012;5:623. doi:10.1186/1756-0500-5-623"
)
LOU = (
    "Lou XY, Chen GB, Yan L, Ma JZ, Zhu J, Elston RC, Li MD. A generalized combinatorial approach for detecting "
    "gene-by-gene and gene-by-environment interactions with application to nicotine dependence. "
    "Am J Hum Genet 2007;80:1125-1137. doi:10.1086/518312"
)
VAN_LISHOUT = (
    "Van Lishout F, Gadaleta F, Moore JH, Wehenkel L, Van Steen K. gammaMAXT: a fast multiple-testing correction "
    "algorithm. BioData Min 2015;8:36. doi:10.1186/s13040-015-0069-x"
)
DE_LOS_CAMPOS = (
    "de los Campos G, Sorensen DA, Toro MA. Imperfect linkage disequilibrium generates phantom epistasis (& perils of "
    "big data). G3 2019;9:1429-1436. doi:10.1534/g3.119.400101"
)
KNOL = (
    "Knol MJ, VanderWeele TJ, Groenwold RHH, Klungel OH, Rovers MM, Grobbee DE. Estimating measures of interaction on "
    "an additive scale for preventive exposures. Eur J Epidemiol 2011;26:433-438. doi:10.1007/s10654-011-9554-9"
)
COX = "Cox DR. Regression models and life-tables. J R Stat Soc Series B 1972;34:187-220."
THERNEAU = (
    "Therneau TM, Grambsch PM, Fleming TR. Martingale-based residuals for survival models. Biometrika 1990;77:147-160."
)
