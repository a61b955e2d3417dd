en:
  status: { new: New, open: Open, waiting: Waiting for a reply, closed: Closed }
  priority: { low: Low, normal: Normal, high: High, urgent: Urgent }
de:
  status: { new: Neu, open: Offen, waiting: Wartet auf Antwort, closed: Geschlossen }
  priority: { low: Niedrig, normal: Normal, high: Hoch, urgent: Dringend }
fr:
  status: { new: Nouveau, open: Ouvert, waiting: En attente }
  priority: { low: Basse, normal: Normale, high: Haute, urgent: Urgente }
