// The console's own text, in English and Chinese.

const CHOICE = "diptych.language";

/** @type {"en" | "zh-CN"} */
export const language = (localStorage.getItem(CHOICE) ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";

/** @returns {void} */
export function switchLanguage() {
  localStorage.setItem(CHOICE, language === "en" ? "zh-CN" : "en");
  location.reload();
}

/** @type {(key: string) => boolean} */
export const has = (key) => Object.hasOwn(STRINGS, key);

/** Each `{}` takes the next value. @type {(key: string, ...values: (string | number)[]) => string} */
export const t = (key, ...values) =>
  STRINGS[key][language === "en" ? 0 : 1].replaceAll("{}", () => String(values.shift()));

/** @type {(time: string) => string} */
export const when = (time) =>
  new Date(time).toLocaleString(language, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });

/** @type {Record<string, [string, string]>} */
const STRINGS = {
  otherLanguage: ["中文", "English"],
  articles: ["Articles", "文章"],
  site: ["Public site", "公开网站"],
  signIn: ["Sign in", "登录"],
  signOut: ["Sign out", "退出"],
  signInHelp: [
    "Paste the token that you were given. Anything that you have typed is kept.",
    "请粘贴分配给你的令牌。已输入的内容都会保留。",
  ],
  token: ["Token", "令牌"],
  wrongToken: ["This token is not known here.", "令牌无效。"],
  offline: ["The server cannot be reached.", "无法连接服务器。"],
  close: ["Close", "关闭"],
  more: ["Show more", "显示更多"],
  open: ["Open", "打开"],
  remove: ["Remove", "移除"],
  tryAgain: ["Try again", "重试"],
  query: ["Search titles", "搜索标题"],
  state: ["State", "状态"],
  only: ["Only", "仅显示"],
  any: ["All", "全部"],
  draft: ["Draft", "草稿"],
  published: ["Published", "已发布"],
  unpublished: ["Withdrawn", "已撤回"],
  changed: ["Unpublished changes", "有未发布的修改"],
  drifted: ["Translation behind", "译文待更新"],
  scheduled: ["Scheduled", "已定时"],
  behind: ["{} is behind", "{}待更新"],
  scheduledFor: ["Revision {} is scheduled for {}", "第 {} 稿定于 {} 发布"],
  noArticles: ["No article matches.", "没有符合条件的文章。"],
  newSlug: ["A new article's slug", "新文章的网址名"],
  create: ["New article", "新建文章"],
  slugHelp: ["Lower-case letters and digits, joined by hyphens", "小写字母和数字，用连字符连接"],
  title: ["Title", "标题"],
  description: ["Description", "摘要"],
  markdown: ["Body (Markdown)", "正文（Markdown）"],
  sources: ["Sources", "来源"],
  aliases: ["Old addresses", "旧网址"],
  topicName: ["Topic name", "主题名称"],
  "topic.slug": ["Topic slug", "主题网址名"],
  date: ["Date (optional)", "日期（可不填）"],
  at: ["Time", "时间"],
  sourceTitle: ["Source's title", "来源名称"],
  sourceUrl: ["Source's address", "来源网址"],
  addSource: ["Add a source", "添加来源"],
  addImage: ["Add an image", "添加图片"],
  imageHint: ["Or paste or drop one into the body.", "也可以把图片粘贴或拖入正文。"],
  uploaded: ["Uploaded {}.", "已上传 {}。"],
  preview: ["Preview", "预览"],
  previewStale: ["is out of date", "未能更新"],
  line: ["line {}", "第 {} 行"],
  save: ["Save", "保存"],
  saved: ["Saved as revision {}.", "已保存为第 {} 稿。"],
  unsaved: ["Not saved yet", "尚未保存"],
  notKept: ["Not saved, and this browser cannot keep a copy", "尚未保存，且浏览器无法留存副本"],
  resumed: ["Your unsaved text has been brought back.", "已恢复你未保存的内容。"],
  leftover: [
    "This browser has unsaved text of this article from another tab.",
    "浏览器里还有另一个标签页未保存的内容。",
  ],
  resume: ["Bring it here", "恢复到这里"],
  discard: ["Discard it", "丢弃"],
  saveFirst: ["Save your changes first.", "请先保存你的修改。"],
  conflict: [
    "Not saved: someone else changed the same text. Your text is in the fields, and theirs is shown above it. Merge them, then save.",
    "未保存：有人修改了同一处内容。你的文字仍在输入框中，对方的版本显示在上方。请合并后再保存。",
  ],
  merged: [
    "Not saved yet: someone else changed other parts, which are now on screen. Save again to add yours.",
    "尚未保存：有人修改了其他部分，现已显示在页面上。再次保存即可加入你的修改。",
  ],
  theirs: ["Their version: {}", "对方的版本：{}"],
  keepMine: ["I have merged it; keep my text", "已合并，保留我的文字"],
  useTheirs: ["Drop my text and use theirs", "放弃我的文字，采用对方的"],
  settled: ["Save when you are ready.", "准备好后请保存。"],
  markCurrent: ["It is still current", "无需更新"],
  markedCurrent: ["Marked as current.", "已标记为无需更新。"],
  review: ["Publish…", "发布…"],
  reviewTitle: ["What revision {} will change", "第 {} 稿将带来的变化"],
  coarse: [
    "There are too many changes to compare in detail. Unchanged text may be marked too.",
    "改动太多，无法逐字比较。未改动的文字也可能被标出。",
  ],
  noChange: ["No change.", "没有变化。"],
  publishNow: ["Publish now", "立即发布"],
  orAt: ["Or at ({})", "或定时（{}）"],
  schedule: ["Schedule", "定时发布"],
  replacesSchedule: ["This replaces the pending schedule.", "此操作会取代已有的定时发布。"],
  cancelSchedule: ["Cancel the schedule", "取消定时"],
  cancelled: ["The schedule is cancelled.", "已取消定时发布。"],
  notPending: ["That schedule is no longer pending: it has fired or been cancelled.", "该定时发布已执行或已被取消。"],
  share: ["Preview link", "预览链接"],
  shareHelp: [
    "Anyone who has one of these links can read revision {} until {}.",
    "持有链接的人可以查看第 {} 稿，有效期至 {}。",
  ],
  unpublish: ["Withdraw", "撤回"],
  unpublishHelp: [
    "Every edition leaves the site at once. The draft and the history stay.",
    "所有语言的版本会同时下线。草稿和历史记录会保留。",
  ],
  delete: ["Delete", "删除"],
  deleteHelp: ["This draft was never published. Deleting it cannot be undone.", "这篇草稿从未发布，删除后无法恢复。"],
  history: ["History", "历史"],
  release: ["Release {}", "第 {} 次发布"],
  releaseFacts: ["Revision {}, {}, by {}", "第 {} 稿，{}，操作者：{}"],
  "article.first_published": ["First published", "首次发布"],
  "article.revised": ["Revised", "修订"],
  "article.unpublished": ["Withdrawn", "撤回"],
  bySchedule: ["Published by schedule", "定时发布"],
  rerendered: ["Rendered again", "已重新渲染"],
  rolledBackTo: ["Rolled back to release {}", "回滚到第 {} 次发布"],
  compareFrom: ["Compare", "比较"],
  compareTo: ["With", "与"],
  theDraft: ["The saved draft", "已保存的草稿"],
  rollback: ["Roll back", "回滚"],
  rollbackHelp: [
    "Release {} goes live again in every language. The draft stays as it is.",
    "所有语言都将恢复为第 {} 次发布的内容。草稿不变。",
  ],
  restore: ["Copy to the draft", "复制到草稿"],
  restoreHelp: [
    "The text of release {} replaces the draft. Nothing is published.",
    "第 {} 次发布的内容将取代当前草稿，但不会发布。",
  ],
  delivery: ["Delivery", "分发进度"],
  delivery_delivered: ["done", "已送达"],
  delivery_waiting: ["waiting", "等待中"],
  delivery_failing: ["failing, will try again", "失败，将重试"],
  delivery_unknown: ["not tracked", "无记录"],
  working: ["Working…", "处理中…"],
  live: ["Live in every language.", "所有语言均已上线。"],
  withdrawn: ["Withdrawn in every language.", "所有语言均已撤回。"],
  committed: ["Committed. The caches are still catching up.", "已提交，缓存仍在更新。"],
  unknown: ["The outcome is not known yet.", "结果尚不确定。"],
  unchanged: ["Nothing changed.", "没有任何改动。"],
  tryingAgain: ["Trying again…", "正在重试…"],
  FORBIDDEN: ["Your token does not allow this.", "你的令牌没有此权限。"],
  DRAFT_REVISION_STALE: ["Someone has saved since you looked. Review it again.", "有人在此期间保存过，请重新检查。"],
  SCHEDULE_VERSION_STALE: [
    "Someone has set or cancelled a schedule meanwhile. Nothing changed.",
    "其他人刚刚设置或取消了定时发布。未作任何更改。",
  ],
  STATE_REVISION_STALE: ["Someone has published or withdrawn it since you looked.", "有人在此期间发布或撤回过。"],
  PUBLISHED_REVISION_STALE: ["Someone has published it since you looked.", "有人在此期间发布过。"],
  DRAFT_INVALID: ["It cannot be published until the errors are fixed.", "修正错误后才能发布。"],
  code_required: ["Needed to publish.", "发布前必须填写。"],
  code_past: ["That is in the past.", "该时间已过去。"],
  code_translation_drift: [
    "Another edition has changed since this one was saved.",
    "其他语言的版本已修改，此版本尚未跟进。",
  ],
  code_malformed: ["Malformed.", "格式不正确。"],
  code_too_large: ["Past a limit.", "超出限制。"],
  code_unsupported: ["Not supported.", "不支持此类型。"],
  code_unpublished_link: ["Links to an unpublished article.", "链接的文章尚未发布。"],
  code_missing_image: ["An image is missing.", "缺少图片。"],
  code_removed_element: ["An element is removed.", "已移除一个元素。"],
  code_removed_attribute: ["An attribute is removed.", "已移除一个属性。"],
  code_unclosed_element: ["An element is not closed.", "有元素未闭合。"],
  code_unused_footnote: ["A footnote is not used.", "有脚注未被引用。"],
  code_plain_code: ["This code is not highlighted.", "这段代码没有语法高亮。"],
  code_bad_formula: ["A formula cannot be read.", "公式无法解析。"],
  code_broken_fragment: ["No such place on the page.", "页面内没有这个锚点。"],
  code_unknown_media: ["This file was not uploaded.", "该文件尚未上传。"],
};
