"""The same few sentences in several languages."""

TEXTS = {
    "de": "Die Bibliothek bleibt am Montag wegen Bauarbeiten geschlossen. Ausgeliehene Bücher "
    "können Sie auch am Automaten neben dem Haupteingang zurückgeben.",
    "en": "The library stays closed on Monday because of building work. You can also return "
    "the books that you have borrowed at the machine beside the main entrance.",
    "es": "La biblioteca permanecerá cerrada el lunes por obras. También puede devolver los "
    "libros prestados en la máquina que está junto a la entrada principal.",
    "fr": "La bibliothèque restera fermée lundi en raison de travaux. Vous pouvez aussi rendre "
    "les livres empruntés à la borne située près de l'entrée principale.",
    "ru": "В понедельник библиотека будет закрыта из-за ремонта. Взятые книги можно также "
    "вернуть через автомат, который стоит рядом с главным входом.",
    "ja": "図書館は工事のため月曜日は休館します。借りた本は正面入口の横にある返却機でも返せます。",
    "zh": "图书馆因施工星期一闭馆。借出的图书也可以在正门旁边的自助还书机上归还。",
    "ko": "도서관은 공사로 인해 월요일에 휴관합니다. 빌린 책은 정문 옆 반납기에서도 반납됩니다.",
    "th": "ห้องสมุดจะปิดในวันจันทร์เนื่องจากมีการก่อสร้าง ท่านสามารถคืนหนังสือได้ที่เครื่องข้างทางเข้าหลัก",
    "ar": "ستبقى المكتبة مغلقة يوم الاثنين بسبب أعمال البناء. "
    "يمكنكم إعادة الكتب عند المدخل الرئيسي.",
    "hi": "निर्माण कार्य के कारण सोमवार को पुस्तकालय बंद रहेगा। आप किताबें मुख्य द्वार के पास लौटा सकते हैं।",
}
