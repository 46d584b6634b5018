// The library's usual sentences in Chinese, as pairs of a pattern and its replacement.
// A sentence that fits none is shown as it is.

export default [
  // History
  [/^added ([\d,]+) examples? and ([\d,]+) pool texts?$/, "添加了 $1 篇样例、$2 篇语料"],
  [
    /^trained on ([\d,]+) examples?, ([\d,]+) rules? and ([\d,]+) pool texts?$/,
    "训练：$1 篇样例、$2 条规则、$3 篇语料",
  ],
  [/^taught "(.*)" as none$/, "标注“$1”：都不是"],
  [/^taught "(.*)" as (.*)$/, "标注“$1”：$2"],
  [/^taught ([\d,]+) examples$/, "标注了 $1 篇样例"],
  [/^audited "(.*)" as none$/, "抽检“$1”：都不是"],
  [/^audited "(.*)" as (.*)$/, "抽检“$1”：$2"],
  [/^audited ([\d,]+) documents$/, "抽检了 $1 篇文档"],
  [/^added (.*); removed (.*)$/, "修改了规则：新增 $1；删除 $2"],
  [/^added ([\d,]+) rules$/, "添加了 $1 条规则"],
  [/^removed ([\d,]+) rules$/, "删除了 $1 条规则"],
  [/^added (.*)$/, "添加规则 $1"],
  [/^removed (.*)$/, "删除规则 $1"],
  [/^rearranged the rules$/, "调整了规则的顺序或注释"],
  [/^ignored the topic (.*)$/, "忽略话题 $1"],
  [/^renamed (.*) to (.*)$/, "把“$1”改名为“$2”"],
  [/^merged (.*) into (.*)$/, "把“$1”并入“$2”"],

  // Rules
  [
    /^'(.*)' and '(.*)' stand side by side.*/,
    "“$1”和“$2”之间缺少 and 或 or。如果是一个短语，请加上引号。",
  ],
  [/^a comma can't join keywords.*/, "关键词之间不能用逗号，请改用 or 或 and。"],
  [/^'(.*)' can't join keywords.*/, "请写成 and not。"],
  [/^the rule has no arrow.*/, "缺少箭头。请以 -> 和类别结尾，例如：比赛 -> 体育"],
  [/^a rule has only one arrow.*/, "一条规则只能有一个箭头，请分行写。"],
  [/^a keyword is missing after '(.*)'\..*/, "“$1”后面缺少关键词。"],
  [/^a category is missing after '(.*)'\..*/, "“$1”后面缺少类别。"],
  [
    /^a keyword is missing before '(.*?)'\..*/,
    "“$1”前面缺少关键词。如果它本身就是关键词，请加上引号。",
  ],
  [/^this bracket is never closed.*/, "括号没有闭合，请在箭头前补上 )。"],
  [/^this bracket was never opened.*/, "多了一个右括号。"],
  [/^this quote is never closed.*/, "引号没有闭合。"],
  [
    /^an empty text would satisfy this rule.*/,
    "连空文本也满足这条规则。请用 and 连上一个必须出现的关键词。",
  ],
  [
    /^'(.*)' follows the category '(.*?)'\..*/,
    "类别“$2”后面多了“$1”。多个类别用逗号分开；带空格的名称要加引号。",
  ],
  [
    /^the rule points to both '(.*)' and '(.*?)',.*/,
    "这条规则同时指向“$1”和“$2”，但本项目每篇只有一个类别。请只留一个，或在“开始”页允许多个类别。",
  ],
  [
    /^The rules on lines (\d+) and (\d+) contradict each other.*/,
    "第 $1 行和第 $2 行的规则互相矛盾，请修改其中一条。",
  ],
  [
    /^The rule on line (\d+) can never fire.*/,
    "第 $1 行的规则永远不会命中：同一个关键词既要出现，又不能出现。",
  ],

  // Files
  [
    /^.*no column is called .* Its columns are (.*)\. Name the text's.*/,
    "认不出哪一列是正文。现有的列是 $1，请在下面填上列名。",
  ],

  // Training and undo
  [/^There is no category yet\..*/, "还没有类别。请先添加样例，或给类别写上关键词。"],
  [
    /^There is only one category, (.*), and nothing to tell it from.*/,
    "只有“$1”一个类别，无从区分。请再加一个类别，或在“开始”页勾选“有些文档不属于我的任何类别”。",
  ],
  [
    /^--other learns what is none of the categories.*/,
    "要学会“都不是”，需要语料。请添加没有标注的文档，或取消勾选“有些文档不属于我的任何类别”。",
  ],
  [
    /^The method linear takes no text settings, so with (.*) this trains .* run with (.*?)\. To keep.*/,
    "linear 方法不接受文本设置；因为设置了 $1，这次训练的是 balanced-svm。它只从样例学习，不使用语料、类别名称和编码器，样例少时往往差得多。要回到 linear，请在命令行训练时加上 $2。",
  ],
  [
    /^The method (\S+) doesn't learn from the pool, so its ([\d,]+) documents.*/,
    "$1 方法不从语料学习，$2 篇语料没有用上。只有不带文本设置的 linear 方法会使用语料。",
  ],
  [
    /^No pool document or example holds (.*)\. Those keywords.*/,
    (_, listed) =>
      `这些关键词在语料和样例中都没有出现，请检查是否写错：${listed.replace(/ \(line (\d+)\)(, )?/g, "（第 $1 行）").replace(/ and (\d+) more$/, "等，另有 $1 个")}`,
  ],
  [
    /^Examples disagree on the labels of (\d+) of the texts, such as (.*)\. All.*/,
    "有 $1 篇文本被标成了不同的类别，例如 $2。这些标注都已保留。",
  ],
  [
    /^On the audit, the .* fell from (\d+%) to (\d+%)\..*/,
    "抽检得分从 $1 降到了 $2。可以在“质量”页查看可疑的标注，或撤销这次训练。",
  ],
  [
    /^These keywords look wrong\. Check them:(.*)/s,
    (_, lines) =>
      `这些关键词可能不合适，请检查：${lines}`
        .replace(
          / \(line (\d+)\) points to (.*), but its documents read like (.*)/g,
          "（第 $1 行）指向“$2”，但含有它的文档更像“$3”",
        )
        .replace(/and (\d+) more$/, "另有 $1 个"),
  ],
  [/^That change has been taken back already\./, "这项改动已经撤销过了。"],
  [
    /^Other changes came after that one\..*/,
    "在它之后还有别的改动，请到“质量”页的历史中逐项撤销。",
  ],
];
