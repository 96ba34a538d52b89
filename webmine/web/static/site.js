// Served after suggest.js.
document.querySelectorAll("form[data-suggest]").forEach(addSuggestions);
