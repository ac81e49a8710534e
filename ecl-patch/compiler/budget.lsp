;;;; budget.lsp - how much inline code a function may have
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; Inline code with branches costs the C compiler more than linear time. So a pass asks before it writes any, and
;;;; what gets none calls a shared function. A unit is about a millisecond of GCC's.

(in-package "GFCACHE-COMPILER")

;;; Loops have an account of their own, so the code before them cannot spend it.
(defconstant +budget-of-loops+ 300)
(defconstant +budget-of-the-rest+ 150)

(defun once-p ()
  "Whether the code that the walk is in runs too seldom to earn any."
  (and (not *in-loop*) (or (null *function*) (note *function* :cold))))

(defun afford-p (cost)
  "Spends COST of the budget of the code that the walk is in, if that much is left. All top-level loops share one."
  (let ((owner (or *function* :file))
        (account (if *in-loop* :spent-in-loops :spent)))
    (and (not (once-p))
         (<= (+ (note owner account 0) cost) (if *in-loop* +budget-of-loops+ +budget-of-the-rest+))
         (incf (note owner account 0) cost)
         t)))

(defun spent (fun)
  (+ (note fun :spent 0) (note fun :spent-in-loops 0)))
