"""The LaTeX that a formula may hold: what common renderers know, and nothing that acts."""


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


FUNCTIONS = _commands(
    """arccos arcsin arctan arg bmod cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim
    liminf limsup ln log max min mod pmod Pr sec sin sinh sup tan tanh"""
)

RELATIONS = frozenset("=<>") | _commands(
    """approx approxeq asymp coloneqq cong doteq equiv ge geq geqq geqslant gg gtrsim iff implies in
    le leftarrow Leftarrow leftrightarrow Leftrightarrow leq leqq leqslant lesssim ll longleftarrow
    Longleftarrow longleftrightarrow Longleftrightarrow longmapsto longrightarrow Longrightarrow
    mapsto ne neq ni notin prec preceq propto rightarrow Rightarrow rightleftharpoons sim simeq
    subset subseteq subsetneq succ succeq supset supseteq to triangleq"""
)

SYMBOLS = _commands(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda
    mu nu xi omicron pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega digamma
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega varGamma varDelta varTheta varLambda
    varXi varPi varSigma varUpsilon varPhi varPsi varOmega aleph beth ell eth hbar hslash imath
    jmath Im Re wp mho partial nabla infty emptyset varnothing forall exists nexists neg lnot top
    bot angle measuredangle triangle triangledown square Box blacksquare blacktriangle Diamond
    lozenge prime backprime surd flat natural sharp clubsuit diamondsuit heartsuit spadesuit dag
    ddag dagger ddagger S P AA pounds checkmark complement because therefore degree
    sum prod coprod int iint iiint oint oiint bigcap bigcup bigodot bigoplus bigotimes bigsqcup
    biguplus bigvee bigwedge pm mp times div cdot ast star circ bullet cap cup sqcap sqcup uplus vee
    wedge land lor setminus smallsetminus backslash slash wr diamond oplus ominus otimes oslash odot
    bigcirc bigstar amalg boxplus boxtimes ltimes rtimes bigtriangleup bigtriangledown triangleleft
    triangleright lhd rhd unlhd unrhd intercal circledast mid nmid parallel nparallel perp models
    vdash dashv vDash Vdash bowtie smile frown sqsubset sqsubseteq sqsupset sqsupseteq supsetneq
    nsubseteq nleq ngeq nless ngtr nsim ncong lll ggg lt gt lessgtr gtrless backsim preccurlyeq
    succcurlyeq Subset gets uparrow downarrow updownarrow Uparrow Downarrow nearrow searrow swarrow
    nwarrow hookleftarrow hookrightarrow leftharpoonup rightharpoonup rightharpoondown leadsto
    rightsquigarrow twoheadrightarrow rightrightarrows rightleftarrows leftrightarrows nrightarrow
    nRightarrow upharpoonright curvearrowright xleftarrow xrightarrow impliedby colon dots dotsb
    dotsc dotsm ldots cdots vdots ddots cdotp ldotp langle rangle lbrace rbrace lbrack rbrack lceil
    rceil lfloor rfloor llbracket rrbracket lvert rvert lVert rVert vert Vert
    frac dfrac tfrac cfrac over sqrt not acute bar breve check dot ddot dddot grave hat mathring
    tilde vec widehat widetilde widecheck overline underline overbrace underbrace overleftarrow
    overrightarrow overleftrightarrow binom dbinom tbinom choose boxed cancel hline"""
)

TEXT = _commands("text textbf textit textnormal textrm textsc textsf texttt textup mbox hbox")
SPACING = _commands(r", : ; ! quad qquad enspace thinspace") | {"\\ ", "~"}

# These print nothing of their own.
STYLES = _commands(
    """begin end left right middle big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr
    bigm Bigm displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits mathbb mathbf
    mathcal mathfrak mathit mathnormal mathrm mathscr mathsf mathtt boldsymbol bm pmb bf cal it rm
    sf tt operatorname mathbin mathop mathord mathrel mathopen mathclose overset underset stackrel
    substack atop phantom hphantom vphantom smash hspace tag nonumber notag tiny scriptsize
    footnotesize small large Large \\"""
)

COMMANDS = FUNCTIONS | RELATIONS | SYMBOLS | TEXT | SPACING | STYLES | _commands("{ } | # $ % & _")

ENVIRONMENTS = frozenset(
    {"aligned", "alignedat", "array", "cases", "dcases", "gathered", "rcases", "split", "subarray"}
    | {f"{kind}matrix" for kind in ("", "b", "B", "p", "v", "V", "small")}
)
