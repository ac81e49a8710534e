;;;; budget.lsp - how much code of ours a function may have
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; Inline code costs the C compiler more than linear time. So a pass asks before it writes any, and what gets none
;;;; calls a shared function. One that takes pairs still costs more than ECL's own, so those have an end too.
;;;; A unit is about a millisecond of GCC's.

(in-package "GFCACHE-COMPILER")

;;; Loops have an account of their own, so the code before them cannot spend it.
(defparameter *budget-of-loops* 150)
(defparameter *budget-of-the-rest* 100)
(defparameter *budget-with-shared-calls* 225)
(defconstant +calls-of-long-code+ 400)

(defun once-p ()
  "Whether the code that the walk is in runs too seldom to earn any."
  (and (not *in-loop*) (or (null *function*) (note *function* :cold))))

(defun budget ()
  "GCC tracks the variables of inline code through the rest of the function, so long code can afford less."
  (cond ((once-p) 0)
        (t (floor (* (if *in-loop* *budget-of-loops* *budget-of-the-rest*) +calls-of-long-code+)
                  (max +calls-of-long-code+ (note *function* (if *in-loop* :calls-in-loops :calls) 0))))))

(defun spend (cost)
  "Returns all that the code which the walk is in has spent. All top-level loops share one account."
  (incf (note (or *function* :file) (if *in-loop* :spent-in-loops :spent) 0) cost))

(defun afford-p (cost)
  "Spends COST, if that much is left."
  (and (<= (+ (spend 0) cost) (budget)) (spend cost) t))

(defun exhausted-p ()
  "Whether the rest is for ECL to write."
  (or (once-p) (>= (spend 0) *budget-with-shared-calls*)))

(defun spent (fun)
  (+ (note fun :spent 0) (note fun :spent-in-loops 0)))
