"""A short table of function words for each language studied by Roberts & Egg (2018)."""

from enum import IntEnum
from functools import cache


class WordClass(IntEnum):
    OPEN = 0  # a content word
    DETERMINER = 1  # articles, demonstratives and possessives
    PRONOUN = 2
    ADPOSITION = 3  # prepositions and particles
    CONJUNCTION = 4  # also relative words
    COPULA = 5
    AUXILIARY = 6  # also modals and negation
    FREQUENT = 7  # replaces the other closed classes in a language without a table


# One string of words for each `WordClass`, from DETERMINER to AUXILIARY.
_FUNCTION_WORDS = {
    "en": (
        "the a an this these those my your his her its our their some any no each every another such one's",
        "i you he she it we they me him us them myself yourself himself herself itself ourselves themselves oneself",
        "of in to for on with at by from into onto upon about over under up down out off away back through across "
        "along around after before between against during without within among towards toward behind above below",
        "and or but nor that which who whom whose when where while if because although though whether than as "
        "whereas unless until since what how why",
        "be is are was were been being am it's that's there's he's she's i'm we're they're you're isn't wasn't",
        "have has had having do does did will would shall should can could may might must not cannot don't didn't "
        "doesn't can't won't there also",
    ),
    "de": (
        "der die das den dem des ein eine einen einem einer eines kein keine keinen dieser diese dieses diesem diesen "
        "seine seinen seinem seiner seines ihr ihre ihren ihrem ihrer ihres mein meine unser unsere",
        "ich du er sie es wir man sich mich dich uns euch ihn ihm ihnen mir dir dies",
        "in im ins an am ans auf aus bei beim mit nach von vom zu zum zur für um über unter vor durch gegen ohne "
        "zwischen hinter neben ab bis seit",
        "und oder aber sondern sowie denn dass daß weil wenn ob als wie da wo was wer obwohl während welche welcher "
        "deren dessen bzw",
        "sein ist sind war waren bin bist sei wäre gewesen",
        "haben hat hatte hatten habe werden wird wurde wurden worden würde kann können konnte konnten muss müssen "
        "musste soll sollen sollte will wollte nicht auch",
    ),
    "es": (
        "el la los las un una unos unas este esta estos estas ese esa esos esas su sus mi mis tu tus nuestro nuestra "
        "nuestros nuestras cada algún alguna ningún ninguna",
        "yo tú él ella ellos ellas usted ustedes nosotros se me te nos os le les lo esto eso ello mí",
        "de del a al en con por para sin sobre entre desde hasta hacia ante bajo contra tras según durante",
        "y e o u ni pero sino que porque si como cuando donde aunque pues qué cómo quien quienes cual",
        "ser es son era eran fue fueron sido sea sean soy somos será estar está están estaba estamos estoy",
        "haber ha han he hemos había habían hay haya puede pueden podemos debe deben no también ya",
    ),
    "pt": (
        "o os as um uma uns umas este esta estes estas esse essa aquele aquela seu sua seus suas meu minha meus "
        "minhas teu tua nosso nossa cada algum alguma",
        "eu tu ele ela eles elas nós vós você se me te lhe lhes mim si isto isso aquilo",
        "de do da dos das a ao à aos às em no na nos nas num numa com por pelo pela pelos pelas para sem sobre entre "
        "desde até contra",
        "e ou nem mas que porque como quando onde embora pois quem qual",
        "ser é são era eram foi foram sido seja sou será estar está estão estava estou",
        "ter tem têm tinha tenho haver há havia pode podia deve não também já",
    ),
    "nl": (
        "de het een den der des eene eenen deze dit dezen mijn mijne jouw uw zijne haar hare onze hun hunne geen elk "
        "elke",
        "ik jij je gij ge u hij zij ze wij we men zich mij me hem ons hen er",
        "van in op aan met voor bij uit naar om over door tot te ten ter tegen onder tusschen tussen zonder af toe na",
        "en of maar want dat die omdat als dan toen terwijl waar wat wie hoe welke",
        "zijn is was waren ben bent geweest",
        "hebben heeft heb had hadden worden wordt werd werden zal zullen zou zouden kan kunnen kon moet moeten moest "
        "niet ook",
    ),
    "cs": (
        "ten ta toho té tu tom tím tento tato toto svůj svá své svou svého svém svým svých můj má jeho její jejich náš",
        "já ty on ona ono my vy oni se si to mi mne mě mu ho jej ji jí jim nás vás nám vám ti tě sebe sobě něho ní",
        "v ve na do z ze s k ke ku o po od u za pro při před nad pod bez mezi přes",
        "a i ale nebo však ani že aby když jako než který která které kteří jenž jež co jak kde neboť protože",
        "být býti je jest jsou jsem jsi jsme jste byl byla bylo byli byly bude není nebyl",
        "by bych bychom byste může mohl mohla musí ne také již už",
    ),
    "bg": (
        "този тази това тези един една едно своя своята своите неговия нейния всеки",
        "аз ти той тя то ние вие те се си ме го я му им ни ви ги ми",
        "на в във от за с със по до към при през без след пред над под между",
        "и или но а че да ако като когато който която което които защото как",
        "съм е сме сте са бе беше бяха бил била били бъде",
        "ще би може трябва не ли също",
    ),
    "eu": (
        "bat batzuk hau hori hura hauek horiek honen horren bere beren nire gure zure haien",
        "ni zu gu zuek nik zuk guk hark haiek",
        "gabe buruz arte bidez zehar",
        "eta edo baina ala baino zein zer nola baita",
        "izan da dira zen ziren naiz gara dago daude zegoen dela",
        "du dute ditu dituzte zuen zuten dut dugu dio duen ez ere",
    ),
}
LANGUAGES = tuple(_FUNCTION_WORDS)


@cache
def get_function_words(lang: str | None) -> dict[str, WordClass]:
    """Return the class of each lowercase function word. The result is empty for a language without a table."""
    word_lists = _FUNCTION_WORDS.get(lang or "", ())
    return {word: WordClass(class_id) for class_id, words in enumerate(word_lists, 1) for word in words.split()}


def get_uninflected_words(lang: str | None) -> frozenset[str]:
    """Return the words that are not lemmatized. Merging *me* with *I* or *die* with *der* would merge expressions."""
    return frozenset(word for word, word_class in get_function_words(lang).items() if word_class < WordClass.COPULA)


def get_gap_words(lang: str | None) -> frozenset[str]:
    """Return the words that may fill the gap after an expression's first word: lose *his* temper, give *it* up."""
    return frozenset(
        word
        for word, word_class in get_function_words(lang).items()
        if word_class in (WordClass.DETERMINER, WordClass.PRONOUN)
    )
