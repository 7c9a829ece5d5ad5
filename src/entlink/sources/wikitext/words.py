"""Words of wikitext that no dump lists. Each is matched in any letter case."""


def _list(text: str) -> tuple[str, ...]:
    return tuple(" ".join(word.split()) for word in text.split(","))


INLINE_TAGS = _list("""abbr, b, bdi, bdo, big, cite, code, data, del, dfn, em, font, i, ins, kbd, mark,
    noinclude, onlyinclude, q, rb, ruby, s, samp, section, small, span, strike, strong, sub, sup, time,
    tt, u, var, wbr, templatestyles, translate, langconvert""")
BREAK_TAGS = _list("blockquote, br, center, dd, div, dt, hr, li, p, poem, td, th, tr")
#: Their content is not prose, but its links count.
HIDDEN_TAGS = _list("""ref, references, gallery, imagemap, table, ul, ol, dl, caption, figure,
    indicator, rt, rp, h1, h2, h3, h4, h5, h6""")
#: Their content is not wikitext.
OPAQUE_TAGS = _list("""math, chem, ce, pre, source, syntaxhighlight, timeline, score, graph, hiero,
    mapframe, maplink, templatedata, inputbox, categorytree, includeonly, script, style, charinsert,
    dynamicpagelist""")

#: English names work on every wiki. The others are common aliases, for dumps without a siteinfo file.
NAMESPACES = {
    6: _list("""file, image, bild, imagen, imagem, immagine, afbeelding, изображение, grafika, 画像,
        文件, 檔案, 档案, 图像, 圖像, 图片, 圖片, 그림, صورة"""),
    14: _list("category, 分类, 分類"),
    4: _list("""media, special, talk, user, user talk, project, project talk, wp, file talk, image talk,
        mediawiki, mediawiki talk, template, template talk, help, help talk, category talk, module"""),
}
PROJECTS = _list("""w, wikipedia, wikt, wiktionary, n, wikinews, b, wikibooks, q, wikiquote, s,
    wikisource, v, wikiversity, voy, wikivoyage, species, wikispecies, c, commons, d, wikidata, m, meta,
    metawikimedia, mw, wmf, foundation, wikimedia, incubator, phab, doi, hdl, arxiv, iarchive, imdbname,
    imdbtitle, oeis, rfc, google, wikia, oldwikisource, nost, meatball, wikitravel""")
LANGUAGES = tuple(
    """aa ab ace ady af ak als alt am ami an ang anp ar arc ary arz as ast atj av avk
    awa ay az azb ba ban bar bat-smg bcl be be-tarask be-x-old bg bh bi bjn blk bm bn
    bo bpy br bs bug bxr ca cbk-zam cdo ce ceb ch cho chr chy ckb co cr crh cs csb cu
    cv cy da dag de din diq dk dsb dty dv dz ee el eml en eo es et eu ext fa ff fi
    fiu-vro fj fo fr frp frr fur fy ga gag gan gcr gd gl glk gn gom gor got gsw gu guw
    gv ha hak haw he hi hif ho hr hsb ht hu hy hyw hz ia id ie ig ii ik ilo inh io is
    it iu ja jam jbo jv ka kaa kab kbd kbp kg ki kj kk kl km kn ko koi kr krc ks ksh
    ku kv kw ky la lad lb lbe lez lfn lg li lij lld lmo ln lo lrc lt ltg lv lzh mad
    mai map-bms mdf mg mh mhr mi min minnan mk ml mn mni mnw mo mr mrj ms mt mus mwl
    my myv mzn na nah nan nap nb nds nds-nl ne new ng nia nl nn no nov nqo nrm nso nv
    ny oc olo om or os pa pag pam pap pcd pdc pfl pi pih pl pms pnb pnt ps pt qu rm
    rmy rn ro roa-rup roa-tara ru rue rw sa sah sat sc scn sco sd se sg sh shi shn si
    simple sk skr sl sm smn sn so sq sr srn ss st stq su sv sw szl szy ta tay tcy te
    tet tg th ti tk tl tlh tn to tokipona tpi tr trv ts tt tum tw ty tyv udm ug uk ur
    uz ve vec vep vi vls vo wa war wo wuu xal xh xmf yi yo yue za zea zh zh-classical
    zh-cn zh-min-nan zh-tw zh-yue zu""".split()  # noqa: SIM905
)

REDIRECTS = _list("#redirect, #重定向, #重新導向, #転送")
DISAMBIGUATION_SWITCHES = _list("__disambig__, __消歧义__, __消歧義__")
DISAMBIGUATION_TEMPLATES = (
    *_list("""disambiguation, disambig, disamb, dab, dbig, disambiguation cleanup, disambig-cleanup,
        dmbox, hndis, hndis-cleanup, geodis, numberdis, mathdab, schooldis, roaddis, hospitaldis,
        mil-unit-dis, 2cc, 3cc, 4cc, 2la, 3lc, 4la, tla, tladisambig, tla-disambig,
        letter-numbercombdisambig, begriffsklärung, homonymie, desambiguación, desambiguação, desambig,
        disambigua, dp, dpintro, ujednoznacznienie, неоднозначность, многозначность, förgrening,
        täsmennyssivu, rozcestník, anlam ayrımı, egyért, αποσαφήνιση, توضيح, 동음이의, aimai,
        曖昧さ回避, 人名の曖昧さ回避, 地名の曖昧さ回避, 消歧义, 消歧義, 消除歧义, 分歧义, 分歧義,
        zeimeibu škiršona"""),
    *(
        f"{subject} disambiguation"
        for subject in _list("""airport, biology, call sign, caselaw, chinese title, genus, hospital,
            human name, latin name, letter-number combination, letter–number combination, mathematical,
            military unit, molecular formula, music, number, place name, road, school,
            species latin name, station, synagogue, species latin name abbreviation,
            taxonomic authority, taxonomy""")
    ),
)
#: What stands in brackets at the end of a disambiguation page's title.
DISAMBIGUATION_TITLES = _list("""disambiguation, begriffsklärung, homonymie, desambiguación,
    desambiguação, desambiguació, disambigua, doorverwijspagina, ujednoznacznienie, значения, значення,
    olika betydelser, täsmennyssivu, rozcestník, anlam ayrımı, αποσαφήνιση, توضيح, 동음이의, 曖昧さ回避,
    消歧义, 消歧義""")
#: Headings under which a disambiguation page lists things that are not its senses.
SEE_ALSO = _list("""see also, references, external links, siehe auch, voir aussi, véase también,
    ver também, voci correlate, zie ook, см. также, 関連項目, 参见, 參見, 参看, 參看, 相关条目, 相關條目""")

DESCRIPTION_TEMPLATES = _list("short description, shortdesc")
#: Templates that stand for one of their arguments, by its place. Sentences fall apart without them.
ARGUMENT_TEMPLATES = {
    1: _list("""nowrap, nobr, nobreak, small, smaller, big, em, strong, sc, smallcaps, unicode, nihongo,
        abbr, ill, interlanguage link, 仮リンク, link-en, link-ja, link-de, link-fr, le, 読み仮名,
        読み仮名 ruby不使用, ruby"""),
    2: _list("lang, transl, transliteration, script"),
}
MEASURE_TEMPLATES = _list("convert, cvt")
RANGE_WORDS = _list("to, and, or, by, x, -, –")
CHARACTER_TEMPLATES = {
    "–": _list("ndash, snd, spaced ndash, en dash, dash, --"),
    "—": _list("mdash, em dash"),
    "'": _list("', `"),
    " ": _list("nbsp, spaces, thinsp"),
}
ABBREVIATIONS = _list("""mr, mrs, ms, dr, st, mt, ft, jr, sr, no, vs, ca, inc, ltd, co, corp, bros,
    prof, rev, gen, lt, col, capt, sgt, hon, rt, vol, op, approx, lit, fl, bzw, sog""")

#: Languages whose wikis convert between scripts, and the variants to show, the most wanted first.
VARIANT_LANGUAGES = _list("zh, gan, wuu, yue, sr, sh, kk, ku, tg, uz, iu, crh, shi, ban")
VARIANTS = _list(
    "zh-hans, zh-cn, zh, zh-sg, zh-my, zh-hant, zh-tw, zh-hk, zh-mo, sr-ec, sr-el, gan-hans, gan-hant"
)
