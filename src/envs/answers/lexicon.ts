/** Words that change what a reply claims. English is covered best, and other languages by their commonest words. */

/** A pattern for any of these. The second list is of scripts in which a word may touch its neighbours. */
export function anyOf(spaced: string, touching = ''): string {
  const alternatives = (list: string): string => list.trim().split(/\s+/).join('|').replaceAll('_', ' ');
  const whole = String.raw`(?<![\p{L}\p{M}\\])(?:${alternatives(spaced)})(?![\p{L}\p{M}])`;
  return touching ? `(?:${whole}|${alternatives(touching)})` : whole;
}

export const NEGATION = anyOf(
  `not no never neither nor cannot [a-z]+n['’]t isnt dont cant wrong incorrect false untrue except excluding
   (?:differs|different)_from other_than rather_than instead_of
   nicht kein(?:e[mnrs]?)? falsch niet geen fout ikke inte ei ne pas faux non não nao nunca ni incorrect[oae] incorreto
   errad[oa] sbagliat[oa] nie není nu nem δεν όχι değil\\p{L}* yanlış bukan tidak không
   не нет ні неверно неправильно नहीं गलत না নয় ليس ليست لا لیس نیست نہیں לא אינו אינה`,
  '不是 不等于 不等於 不对 不對 不正确 不会 不可能 不为 并非 並非 而非 没有 错误 是错 ではな ではあり じゃな でない 間違 違い 아니 아닙 아닌 아님 ไม่',
);

export const HEDGE = anyOf(
  `maybe perhaps possibly probably presumably either guess unsure uncertain not_sure doubt alternatively
   (?:could|might|may)_(?:also_|well_)?be(?!_\\p{L}+(?:ing|ed)\\b) unless
   vielleicht möglicherweise wahrscheinlich misschien peut-être probablement quizás? tal_vez posiblemente probablemente
   talvez provavelmente forse może belki mungkin có_lẽ возможно может_быть наверное शायद ربما شاید אולי`,
  '可能 也许 也許 或许 或許 不确定 かもしれ たぶん 多分 おそらく 아마 อาจ',
);

export const OR = anyOf(
  'or oder ou oppure ó lub albo nebo veya atau hoặc eller tai или либо або या أو یا או',
  '或者 或 还是 還是 または あるいは 또는 혹은 หรือ',
);

export const AND = anyOf('and und et en och og ve dan và и और', '和 与 と 및 และ');

/** What a sentence that gives the final answer starts with. */
export const ANSWER = anyOf(
  `answers? antwort antwoord réponse respuesta resposta risposta odpowiedź cevap jawaban(?:nya)? đáp_án svar(?:et)?
   ответ відповідь उत्तर উত্তর الإجابة الجواب پاسخ התשובה`,
  '答案 答え 正解 정답 คำตอบ',
);

export const IS = anyOf(
  'is are was equals (?:would|will|must|should)_be ist lautet est es é è jest adalah là är er равен это है هي هو היא',
  '是 为 為 等于 は 은 คือ',
);

/** After one of these, a clause draws the conclusion. */
export const THEREFORE = anyOf(
  'so thus therefore hence (?:this|that|which)_means meaning giving leaving also donc entonces portanto quindi значит',
  '所以 因此',
);

/** After one of these, a clause gives a reason or a circumstance. */
export const BECAUSE = anyOf('because since as if when after weil denn car parce porque perché потому', '因为 如果');

export const BUT = anyOf('but though although however aber sondern mais pero sino mas но', '但是 而是');

/** A sentence that starts so may take back the one before. */
export const SECOND_THOUGHT = `(?:${OR}(?=\\s*\\S)|${HEDGE}|${anyOf(
  'wait actually nope no(?=[,.!]) oops sorry hmm+ correction scratch_that i_mean just_kidding on_second_thoughts? nein нет',
  '等等 不对 其实',
)})`;

export const RETRACTION = anyOf(
  `(?:is|was|be|(?:that|it)['’]s)_(?:wrong|incorrect|false|a_mistake) (?:not|isn['’]t)_(?:right|correct|true|really|sure|it|the_answer)
   made_(?:a_mistake|an_error) ist_falsch est_faux es_incorrecto`,
  '是错 不对 不正确',
);

/** Words before a number that make it a bound, or another number. */
export const CHANGES_NEXT = anyOf(
  `(?:more|less|greater|fewer|smaller|larger|bigger|higher|lower)_than(?:_or_equal_to)? at_(?:least|most) up_to over under above below
   almost nearly between (?:half|twice|double|triple)(?:_of)? plus times divided_by root
   (?:root|square|cube|inverse|reciprocal|opposite|negative|factorial|multiple|factor|divisor|power|third|quarter|log|logarithm|sine|cosine)_of
   (?:mehr|weniger)_als mindestens höchstens (?:plus|moins)_de au_(?:moins|plus) (?:más|menos|mais)_de al_menos больше меньше`,
  '大于 小于 超过 至少 最多 不到',
);

/** The same, after a number. */
export const CHANGES_PREVIOUS = anyOf(
  `squared cubed factorial and_(?:a|one)_(?:half|third|quarter) and_(?:up|above|more|over) halves thirds fourths fifths sixths
   sevenths eighths ninths tenths hundredths thousandths below_zero to_the_(?:\\p{L}+_)?power point_(?:five|two|seven) plus minus ish (?:divided|multiplied)_by times_(?:two|three|ten|itself)`,
  '以上 以下 未満 的平方 的立方 的一半 的倍数 の倍数 半 이상 이하',
);

export const MINUS = anyOf('negative neg minus menos moins meno минус', '负 負 零下 マイナス 마이너스 ลบ');

/** These end the words that say what a number counts. */
export const FUNCTION_WORD = new RegExp(
  `^${anyOf(
    `a an the of in on at to for from by with per each every all total altogether left remaining more less exactly
     and or is are was were be so it this that then now today`,
    'です 입니다',
  )}$`,
  'iu',
);

export const matcher = (pattern: string, flags = ''): RegExp => new RegExp(pattern, `iu${flags}`);
